/** Where a result carries lookups: in its text and its structure, in its text, or in its text with no structure. */
export const DELIVERIES = ["both", "text", "unstructured"] as const;
export type Delivery = (typeof DELIVERIES)[number];

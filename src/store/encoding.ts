export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

/** Tells a file's encoding from its first bytes. Our files start with ASCII, so a zero byte there means UTF-16. */
export function detectEncoding(head: Uint8Array): Encoding {
  const [first, second] = head;
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf-16be";
  return "utf-8";
}

/** A file's bytes as text, without a byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(detectEncoding(bytes)).decode(bytes);
}

// Apart from the flow's format, so that a proxy that only records need not load that.

/** The site of the lookups that follow from a message of the user's. */
export const MESSAGE_SITE = "(message)";

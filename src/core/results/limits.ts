// Work is bounded by size and count, never by a clock, so a replay finds the same values as the proxy did.

/** A larger result is not searched for values. */
export const MAX_RESULT_BYTES = 4 * 1024 * 1024;

// Past each limit below, the start of the result is kept and the rest is left out.

/** Leaves, lists and objects in one view. */
export const MAX_VIEW_VALUES = 20_000;
export const MAX_TEXT_LINES = 5_000;
/** Text that is read as lines, and text that is searched for links and tokens. */
export const MAX_TEXT_CHARS = 512 * 1024;
/** Pieces that one line is split into at one kind of separator. */
export const MAX_LINE_FIELDS = 50;
export const MAX_TOKENS_PER_KIND = 500;
/** Documents tried in one text, and in the strings of one view. */
export const MAX_INNER_DOCUMENTS = 1_000;
/** All the strings of one view that are tried as documents, together. */
export const MAX_INNER_CHARS = MAX_RESULT_BYTES;
export const MAX_YAML_CHARS = 128 * 1024;
/** Line breaks and punctuation, which is what the YAML library's time follows. */
export const MAX_YAML_MARKS = 6_000;

/** A longer line is one value, and is not split into fields. */
export const MAX_LINE_CHARS = 2_000;
/** A longer Python literal is text. */
export const MAX_PYTHON_CHARS = 1024 * 1024;

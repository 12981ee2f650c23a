/** The scripts that put no space between words, or between a word and its particle. For a character class. */
export const UNSPACED_SCRIPTS = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"]
  .map((script) => String.raw`\p{sc=${script}}`)
  .join("")
  .concat("ー");
export const UNSPACED = new RegExp(`[${UNSPACED_SCRIPTS}]`, "u");

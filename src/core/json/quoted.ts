/** The index after the quote that closes the one at `start`, or -1. */
export function endOfQuoted(text: string, start: number): number {
  const quote = text.charCodeAt(start);
  for (let at = start + 1; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === quote) return at + 1;
    if (code === 0x0a) break;
    if (code === 0x5c) at++;
  }
  return -1;
}

// A development dependency, so that the build inlines it: the proxy loads this file at start.
import leven from "leven";

/** The candidate that a mistyped word most likely stands for, if any is near enough. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(word.length / 4)) + 1;
  for (const candidate of candidates) {
    const cutShort = (word.length >= 4 && candidate.startsWith(word)) || lacksPrefix(word, candidate);
    const distance = Math.min(leven(word.toLowerCase(), candidate.toLowerCase()), cutShort ? 2 : Infinity);
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best;
}

/** `show` for `flow-show`, and `--flow-shadow` for `--shadow`. */
function lacksPrefix(a: string, b: string): boolean {
  const endsAs = (long: string, short: string) => long.endsWith(`-${short.replace(/^-+/, "")}`);
  return endsAs(a, b) || endsAs(b, a);
}

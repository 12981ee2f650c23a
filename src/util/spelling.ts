/** The candidate that a mistyped word most likely stands for, if any is near enough. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(word.length / 4)) + 1;
  for (const candidate of candidates) {
    const cutShort = (word.length >= 4 && candidate.startsWith(word)) || lacksPrefix(word, candidate);
    const distance = Math.min(editDistance(word.toLowerCase(), candidate.toLowerCase()), cutShort ? 2 : Infinity);
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best;
}

/** `show` for `flow-show`, and `--flow-shadow` for `--shadow`. */
function lacksPrefix(a: string, b: string): boolean {
  const endsAs = (long: string, short: string) => long.endsWith(`-${short.replace(/^-+/, "")}`);
  return endsAs(a, b) || endsAs(b, a);
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min((row[j] ?? 0) + Number(a[i] !== b[j]), (row[j + 1] ?? 0) + 1, (next[j] ?? 0) + 1));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}

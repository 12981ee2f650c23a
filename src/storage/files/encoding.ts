// The build inlines this one function, because loading its package would slow the start of the hook and the proxy.
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

/** The encoding that a file's byte order mark names. Without one, a file is UTF-8. */
export const encodingOf = (head: Uint8Array) => getBOMEncoding(head) ?? "utf-8";

/** A file's bytes as text, without a byte order mark. */
export const decodeText = (bytes: Uint8Array): string => new TextDecoder(encodingOf(bytes)).decode(bytes);

/** What to say of a file in a legacy code page, as Windows PowerShell's Set-Content writes. Nothing tells which page. */
export const NOT_UNICODE = {
  cause: "it is neither UTF-8 nor UTF-16 with a byte order mark",
  next: "Save it as UTF-8 and try again.",
};

export const lostLetters = (path: string) =>
  `${path} is not UTF-8, so some of its letters were lost. Save it as UTF-8.`;

/**
 * Makes the function that decodes a file chunk by chunk. It drops a byte order mark at the start of any line, where
 * joined files have one. `onLoss` is called once if the file is not UTF-8 after all; such bytes read as U+FFFD.
 */
export function chunkDecoder(head: Uint8Array, onLoss?: () => void): (bytes: Uint8Array) => string {
  const encoding = encodingOf(head);
  // UTF-16 without its mark can be valid UTF-8, but no text of ours starts with a zero byte.
  const isUnmarked = head.subarray(0, 2).includes(0);
  if (isUnmarked) onLoss?.();
  let decoder = new TextDecoder(encoding, { fatal: encoding === "utf-8" && !isUnmarked });
  let lastChar = "\n";
  return function decode(bytes) {
    let text: string;
    try {
      text = decoder.decode(bytes, { stream: true });
    } catch {
      decoder = new TextDecoder(encoding);
      onLoss?.();
      return decode(bytes);
    }
    if (text.includes("\uFEFF")) text = (lastChar + text).replace(/(?<=\n)\uFEFF+/g, "").slice(1);
    lastChar = text.at(-1) ?? lastChar;
    return text;
  };
}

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

/** What to say of a file in a legacy code page, as Windows PowerShell's Set-Content writes. Nothing tells which page. */
export const NOT_UNICODE = { cause: "it is neither UTF-8 nor UTF-16", next: "Save it as UTF-8 and try again." };

const REPLACEMENT = "\uFFFD";
const REPLACEMENT_BYTES = Buffer.from(REPLACEMENT);
const MARKS_AT_LINE_START = /(?<=\n)\uFEFF+/g;

/** Decodes a file piece by piece. It drops a byte order mark at the start of any line, where joined files have one. */
export class PieceDecoder {
  readonly #decoder: InstanceType<typeof TextDecoder>;
  readonly #onLoss: (() => void) | undefined;
  #lastChar = "\n";
  #lastBytes: Buffer = Buffer.alloc(0);
  #hasLost = false;

  /** `onLoss` is called at the first bytes that are not UTF-8. They read as U+FFFD. */
  constructor(head: Uint8Array, onLoss?: () => void) {
    const encoding = detectEncoding(head);
    this.#decoder = new TextDecoder(encoding);
    this.#onLoss = encoding === "utf-8" ? onLoss : undefined;
  }

  decode(bytes: Buffer): string {
    const text = this.#decoder.decode(bytes, { stream: true });
    this.#watchForLoss(text, bytes);
    const tidy = text.includes("\uFEFF") ? (this.#lastChar + text).replace(MARKS_AT_LINE_START, "").slice(1) : text;
    this.#lastChar = tidy.at(-1) ?? this.#lastChar;
    return tidy;
  }

  /** What is left of a character that the file's end has cut. */
  end(): string {
    return this.#decoder.decode();
  }

  #watchForLoss(text: string, bytes: Buffer): void {
    if (!this.#onLoss || this.#hasLost) return;
    // The file may hold U+FFFD itself, and the piece before may have held its first bytes.
    this.#hasLost = text.includes(REPLACEMENT) && !Buffer.concat([this.#lastBytes, bytes]).includes(REPLACEMENT_BYTES);
    this.#lastBytes = Buffer.concat([this.#lastBytes, bytes.subarray(-2)]).subarray(-2);
    if (this.#hasLost) this.#onLoss();
  }
}

export const lostLetters = (path: string) =>
  `${path} is not UTF-8, so some of its letters were lost. Save it as UTF-8.`;

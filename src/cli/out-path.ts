import { StrettoError } from "../base/errors.ts";
import { dataLayout } from "../store/home.ts";

/** `--out`, or else the named server's candidate. The flow that it serves is never written unless it is asked for. */
export function outPath(name: string | undefined, { out }: { out?: string }): string {
  if (out !== undefined) return out;
  if (name !== undefined) return dataLayout().candidate(name);
  throw new StrettoError("there is nowhere to write the flow", "Give a server's name or --out FLOW.");
}

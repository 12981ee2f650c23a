import { z } from "zod";
import { StrettoError } from "../base/errors.ts";
import { type Arbiter, arbiterSchema } from "../flow/arbiter.ts";
import { writeFileAtomically } from "./atomic.ts";
import { readText } from "./text-file.ts";

const ARBITER_VERSION = 1;
const MAX_ARBITER_CHARS = 2 ** 20;

const versionSchema = z.object({ stretto_arbiter: z.number() });

/** `flow` is the file name of the flow that it came from. */
export function writeArbiterFile(path: string, arbiter: Arbiter, flow: string): Promise<void> {
  return writeFileAtomically(
    path,
    `${JSON.stringify({ stretto_arbiter: ARBITER_VERSION, flow, ...arbiter }, null, 2)}\n`,
  );
}

export async function readArbiterFile(path: string): Promise<Arbiter> {
  const refuse = (cause: string, next = "Give a file that export-arbiter or fit-arbiter wrote.") =>
    new StrettoError(`cannot read the arbiter ${path}: ${cause}`, next);
  const text = await readText(path, "the arbiter", MAX_ARBITER_CHARS);
  let file: unknown;
  try {
    file = JSON.parse(text);
  } catch {
    throw refuse("it is not JSON");
  }
  const version = versionSchema.safeParse(file).data?.stretto_arbiter;
  if (version === undefined) throw refuse("it is not an arbiter file");
  if (version > ARBITER_VERSION) throw refuse(`it has version ${version} of the format`, "Update stretto.");
  const { data, error } = arbiterSchema.safeParse(file);
  if (data) return data;
  throw refuse(error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; "));
}

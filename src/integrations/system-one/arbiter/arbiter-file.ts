import { type Arbiter, arbiterSchema } from "../../../core/flows/arbiter.ts";
import { isJsonObject } from "../../../core/json/json.ts";
import { writeFileAtomically } from "../../../storage/files/atomic.ts";
import { claimOutput } from "../../../storage/files/output-file.ts";
import { readText } from "../../../storage/files/text-file.ts";
import { orUndefined, StrettoError } from "../../../util/errors.ts";
import { FORMAT_VERSIONS, refuseNewer } from "../../../util/format-versions.ts";

const { stretto_arbiter } = FORMAT_VERSIONS;
const MAX_ARBITER_CHARS = 2 ** 20;

/** `flow` is the file name of the flow that it came from. */
export async function writeArbiterFile(path: string, arbiter: Arbiter, flow: string): Promise<void> {
  const target = await claimOutput(path, { title: "an arbiter", opening: /"stretto_arbiter"\s*:/ });
  await writeFileAtomically(target, `${JSON.stringify({ stretto_arbiter, flow, ...arbiter }, null, 2)}\n`);
}

export async function readArbiterFile(path: string): Promise<Arbiter> {
  const refuse = (cause: string) =>
    new StrettoError(
      `cannot read the arbiter ${path}: ${cause}`,
      "Give a file that export-arbiter or fit-arbiter wrote.",
    );
  const text = await readText(path, "the arbiter", MAX_ARBITER_CHARS);
  const file: unknown = orUndefined(() => JSON.parse(text));
  if (file === undefined) throw refuse("it is not JSON");
  if (!isJsonObject(file) || typeof file.stretto_arbiter !== "number") throw refuse("it is not an arbiter file");
  refuseNewer(file, `the arbiter ${path}`);
  const { data, error } = arbiterSchema.safeParse(file);
  if (data) return data;
  throw refuse(error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; "));
}

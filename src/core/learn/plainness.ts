// Chooses among bindings that explain the same reads.
import { sumOf } from "../../util/collections.ts";
import { assemble, describeSource, slotName, slotsOf } from "../flows/bindings.ts";
import { PATH_ROOTS, type Source, type ValueSource } from "../flows/format.ts";
import { parsePath } from "../json/path.ts";
import type { Explanation } from "./explanation.ts";
import { nameFit } from "./name-fit.ts";

/** Among many bindings, an odd one often explains a read more by luck. */
const ODDNESS_DISCOUNT = 0.96;

/** Where it comes from counts most, then how well the field's name fits, then how deep the field lies. */
function oddness(arg: string, source: ValueSource): number {
  if ("constant" in source) return typeof source.constant === "string" ? 2.5 : 0;
  if ("template" in source)
    return sumOf(source.template, (part) => (typeof part === "string" ? 1 : oddness(arg, part)));
  if (!("path" in source)) return "join" in source ? 3 : 2;
  const root = PATH_ROOTS.findIndex((name) => source.path.startsWith(name));
  const extras = [source.tool, source.list === "named", source.take, source.split].filter(Boolean).length;
  const depth = parsePath(source.path)?.steps.length ?? 0;
  // The members of these two views have our own names, which say nothing of the argument.
  const fit = /^(?:tokens|lines\.\w+(?:\[\*\])*$)/.test(source.path) ? 0 : nameFit(arg, source.path);
  return 1 + root / 4 + 2 * extras - fit / 2 + depth / 100;
}

/** Close to 1, and lower for a binding that is a longer shot, so that the plainest of equals wins. */
export function plainness({ binding, explains, gave, exact }: Explanation): number {
  const odd = sumOf(slotsOf(binding.args), (slot) => oddness(slotName(slot), slot.source));
  return (0.85 + 0.15 * Math.min(1, explains.length / gave)) * ODDNESS_DISCOUNT ** (odd + 1 - exact / explains.length);
}

/** Where another field explains the same reads and fits as well, the binding is made to need both to agree. */
export function withTies(chosen: Explanation, all: Explanation[]): Explanation {
  const { binding, explains } = chosen;
  const slots = slotsOf(binding.args);
  const rivals = all.filter(
    (other) =>
      other.binding.site === binding.site &&
      other.binding.tool === binding.tool &&
      other.name !== chosen.name &&
      other.explains.length === explains.length &&
      Math.abs(plainness(other) - plainness(chosen)) < 1e-9,
  );
  const tied = slots.map((slot) => {
    const { source } = slot;
    if (!("path" in source) || source.path.startsWith("arguments")) return { ...slot, value: source };
    const paths = rivals.flatMap((rival) => {
      const other = slotsOf(rival.binding.args).find((each) => slotName(each) === slotName(slot))?.source;
      const isAlike =
        other && "path" in other && describeSource({ ...other, path: source.path }, "") === describeSource(source, "");
      return isAlike && other.path !== source.path ? other.path : [];
    });
    return { ...slot, value: paths.length > 0 ? { ...source, same_as: [...new Set(paths)] } : source };
  });
  return { ...chosen, binding: { ...binding, args: assemble<ValueSource, Source>(tied, (fields) => ({ fields })) } };
}

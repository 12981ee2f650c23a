import { parsePath } from "../json/path.ts";
import { nameWordsOf } from "../predict/mentions/speech.ts";

/**
 * How well a field's name fits an argument's: the words that they share, less the field's other words. So for
 * `user_id`, `user.id` fits better than `id`, and that better than `location_id`.
 */
export function nameFit(arg: string, path: string): number {
  const wanted = nameWordsOf(arg);
  const fields = (parsePath(path)?.steps ?? []).flatMap((step) =>
    typeof step === "object" ? [nameWordsOf(step.field)] : [],
  );
  const [own = [], parent = []] = fields.reverse();
  const shared = wanted.filter((word) => own.includes(word) || parent.includes(word));
  return shared.length - own.filter((word) => !wanted.includes(word)).length;
}

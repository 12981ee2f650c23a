import { listAt, objectsAt, stringAt } from "../../../core/json/members.ts";
import { roleNamed } from "../../formats/roles.ts";
import { Damage, type FileRecord, type Format } from "../records/format.ts";

/** A reader of chat messages that also names each role it does not know, once, since those messages become gaps. */
export function namingUnknownRoles(read: Format["read"]): Format["read"] {
  return (records, context) => {
    // We write this one ourselves, in a redacted copy.
    const named = new Set(["gap"]);
    async function* watched(): AsyncGenerator<FileRecord> {
      for await (const record of records) {
        const { value = null, line } = record;
        for (const message of objectsAt(listAt(value, "messages") ?? listAt(value) ?? [value])) {
          const role = stringAt(message, "role");
          if (role === undefined || roleNamed(role) || named.has(role)) continue;
          named.add(role);
          context.skip(new Damage(line, `has the role "${role}", where user, assistant or tool was expected`));
        }
        yield record;
      }
    }
    return read(watched(), context);
  };
}

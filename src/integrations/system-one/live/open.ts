import { writeFileAtomically } from "../../../storage/files/atomic.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import type { Conversation } from "../../proxy/conversation.ts";
import type { Options } from "../../proxy/options.ts";
import { warnOnce } from "../../proxy/stderr.ts";
import { AnswerCache } from "../model/cache.ts";
import { checkOmitted } from "../model/fields.ts";
import { Oracle } from "../model/oracle.ts";
import { type History, recent } from "../model/state.ts";

export function openOracle({ oracle = "jev", oracleCache, oracleOmit = [] }: Options): Oracle {
  const cache = new AnswerCache(oracleCache ?? dataLayout().oracleCache, writeFileAtomically, warnOnce);
  return new Oracle({ kind: oracle, cache, omit: checkOmitted(oracleOmit), warn: warnOnce });
}

/** A copy, which stays as it is while the conversation goes on. */
export function historyOf({ said, calls }: Pick<Conversation, "said" | "calls">): History {
  return recent({ said: said.map(({ role, content }) => ({ role, text: content })), calls });
}

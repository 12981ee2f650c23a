import { AnswerCache } from "../../oracle/cache.ts";
import { checkOmitted } from "../../oracle/fields.ts";
import { Oracle } from "../../oracle/oracle.ts";
import { type History, recent } from "../../oracle/state.ts";
import { writeFileAtomically } from "../../store/atomic.ts";
import { dataLayout } from "../../store/home.ts";
import type { Conversation } from "../conversation.ts";
import type { Options } from "../options.ts";
import { warnOnce } from "../stderr.ts";

export function openOracle({ oracle = "jev", oracleCache, oracleOmit = [] }: Options): Oracle {
  const cache = new AnswerCache(oracleCache ?? dataLayout().oracleCache, writeFileAtomically, warnOnce);
  return new Oracle({ kind: oracle, cache, omit: checkOmitted(oracleOmit), warn: warnOnce });
}

/** A copy, which stays as it is while the conversation goes on. */
export function historyOf({ said, calls }: Pick<Conversation, "said" | "calls">): History {
  return recent({ said: said.map(({ role, content }) => ({ role, text: content })), calls });
}

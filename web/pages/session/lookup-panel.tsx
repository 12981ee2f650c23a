import { Badge } from "../../components/badge.tsx";
import { ChanceMeter } from "../../components/chance.tsx";
import { Notice } from "../../components/notice.tsx";
import { Panel, Part, Source } from "../../components/panel.tsx";
import type { LookupDetail, Origin } from "../../lib/answers.ts";
import { ArbiterNote, Reasons } from "./reasons.tsx";
import { Recorded } from "./recorded.tsx";
import type { GoTo } from "./selection.ts";
import { OMISSIONS, STATES, VERDICTS } from "./words.ts";

export function LookupPanel({ lookup, carrier, goTo }: { lookup: LookupDetail; carrier: string; goTo: GoTo }) {
  const { tool, state, reason, origins, args, result, omission, askedAt } = lookup;
  const badge = <Badge tone={STATES[state].tone}>{STATES[state].label}</Badge>;
  return (
    <Panel kind={`Lookup, carried by ${carrier}`} title={tool} badges={badge} timing={lookup}>
      {omission && <Notice tone="warn" text={OMISSIONS[omission] ?? omission} />}
      <Part title={state === "shadow" ? "Why it would be made" : "Why it was made"}>
        {reason ? (
          <>
            <ChanceMeter {...reason} />
            <ArbiterNote {...reason} />
            {reason.verdict !== "make" && <p>{VERDICTS[reason.verdict] ?? reason.verdict}</p>}
          </>
        ) : (
          <p className="muted">Its chance and evidence are in the flow log, and there is none beside this session.</p>
        )}
        {state === "shadow" && askedAt === undefined && <p>The agent never asked for it.</p>}
        {askedAt !== undefined && (
          <p>
            {state === "delivered" ? "The agent asked for it again in " : "The agent went on to ask for it in "}
            <button type="button" className="link" onClick={() => goTo(askedAt)}>
              a later call
            </button>
            .
          </p>
        )}
      </Part>
      {origins.length > 0 && (
        <Part title="Where its arguments came from">
          {origins.map((origin) => (
            <ArgumentOrigin key={origin.arg} {...origin} goTo={goTo} />
          ))}
        </Part>
      )}
      {reason && (
        <Part title="Evidence">
          <Reasons {...reason} />
        </Part>
      )}
      <Part title="Arguments">
        <Recorded label="the arguments" excerpt={args} />
      </Part>
      {result && (
        <Part title="Result">
          <Recorded label="the result" excerpt={result} look="tall" />
        </Part>
      )}
    </Panel>
  );
}

function ArgumentOrigin({ arg, source, from, goTo }: Origin & { goTo: GoTo }) {
  return (
    <>
      <Source arg={arg} source={source ?? from?.tool ?? "not found in a recent result"}>
        {from && (
          <button type="button" className="link" onClick={() => goTo(from.call, from.lookup)}>
            Go there
          </button>
        )}
      </Source>
      {from && <Recorded label={`the ${from.part} of ${from.tool}`} excerpt={from.excerpt} />}
    </>
  );
}

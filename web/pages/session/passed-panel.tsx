import { plural } from "../../../src/util/text.ts";
import { ChanceMeter } from "../../components/chance.tsx";
import { Panel, Part, Source } from "../../components/panel.tsx";
import type { CallDetail } from "../../lib/answers.ts";
import { siteName } from "../../lib/site.ts";
import { ArbiterNote, Reasons } from "./reasons.tsx";
import { whyNot } from "./why-not.ts";

export function PassedPanel({ call }: { call: CallDetail }) {
  const { tool, passed, morePassed, inShadow } = call;
  return (
    <Panel kind={`After ${siteName(tool)}${inShadow ? ", in shadow" : ""}`} title="Offered and not made">
      {passed.map(({ tool, args, sources, reason }, at) => (
        <Part key={at} title={args === undefined ? `${at + 1}. ${tool}` : `${tool}(${args})`}>
          <p>{whyNot(reason, call)}</p>
          <ChanceMeter {...reason} />
          <ArbiterNote {...reason} />
          {sources.map((source) => (
            <Source key={source.arg} {...source} />
          ))}
          <details>
            <summary>Evidence</summary>
            <Reasons {...reason} />
          </details>
        </Part>
      ))}
      {passed.some(({ args }) => args === undefined) && (
        <p className="muted">This log does not hold the arguments of offers that were not made.</p>
      )}
      {morePassed > 0 && <p className="muted">The log leaves out {plural(morePassed, "less likely offer")}.</p>}
    </Panel>
  );
}

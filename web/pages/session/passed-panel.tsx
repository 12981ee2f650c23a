import { plural } from "../../../src/util/text.ts";
import { ChanceMeter } from "../../components/chance.tsx";
import { Panel, Part, Source } from "../../components/panel.tsx";
import type { CallDetail } from "../../lib/answers.ts";
import { Reasons } from "./lookup-panel.tsx";
import { VERDICTS } from "./words.ts";

export function PassedPanel({ call: { tool, passed, morePassed, inShadow } }: { call: CallDetail }) {
  return (
    <Panel kind={`After ${tool}${inShadow ? ", in shadow" : ""}`} title="Offered and not made">
      {passed.map(({ tool, args, sources, reason }, at) => (
        <Part key={at} title={args ? `${tool}(${args})` : tool}>
          <p>{VERDICTS[reason.verdict] ?? reason.verdict}</p>
          <ChanceMeter {...reason} />
          {sources.map((source) => (
            <Source key={source.arg} {...source} />
          ))}
          <Reasons {...reason} />
        </Part>
      ))}
      {morePassed > 0 && <p className="muted">The log leaves out {plural(morePassed, "less likely offer")}.</p>}
    </Panel>
  );
}

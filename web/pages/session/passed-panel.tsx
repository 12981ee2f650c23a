import { plural } from "../../../src/base/text.ts";
import type { CallDetail } from "../../../src/console/sessions/types.ts";
import { ChanceMeter } from "../../components/chance.tsx";
import { Reasons } from "./lookup-panel.tsx";
import { Panel, Part } from "./panel.tsx";
import { VERDICTS } from "./words.ts";

export function PassedPanel({ call: { tool, passed, morePassed } }: { call: CallDetail }) {
  return (
    <Panel kind={`After ${tool}`} title="Offered and not made">
      {passed.map(({ tool, args, sources, reason }, at) => (
        <Part key={at} title={args ? `${tool}(${args})` : tool}>
          <p>{VERDICTS[reason.verdict] ?? reason.verdict}</p>
          <ChanceMeter {...reason} />
          {sources.map(({ arg, source }) => (
            <p key={arg} className="source">
              <code>{arg}</code> ← <span className="mono">{source}</span>
            </p>
          ))}
          <Reasons {...reason} />
        </Part>
      ))}
      {morePassed > 0 && <p className="muted">The log leaves out {plural(morePassed, "less likely offer")}.</p>}
    </Panel>
  );
}

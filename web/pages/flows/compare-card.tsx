import { useState } from "react";
import { plural } from "../../../src/util/text.ts";
import { Card } from "../../components/card.tsx";
import { Select } from "../../components/field.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { Notice } from "../../components/notice.tsx";
import { Part } from "../../components/panel.tsx";
import type { FlowRow } from "../../lib/answers.ts";
import { api } from "../../lib/api.ts";
import { count } from "../../lib/format.ts";
import { SLOW_MS, useApi, useFlows } from "../../lib/queries.ts";

export function CompareCard({ flow }: { flow: FlowRow }) {
  const others = useFlows().data?.flows.filter(({ id, damage }) => id !== flow.id && !damage) ?? [];
  const [chosen, setChosen] = useState<string>();
  const own = others.filter(({ server }) => server === flow.server);
  const from = chosen ?? (own.find(({ usedBy }) => usedBy.length > 0) ?? own[0])?.id ?? "";
  const choice = others.length > 0 && (
    <Select
      label="The flow to compare with"
      hidesLabel
      value={from}
      options={[["", "Choose a flow"], ...others.map(({ id }) => [id, `From ${id}`] as const)]}
      onChoose={setChosen}
    />
  );
  return (
    <Card title="What changed" actions={choice}>
      {from === "" ? (
        <p className="muted">
          {own.length > 0 ? "Choose a flow to compare it with." : "Its server has no other flow to compare it with."}
        </p>
      ) : (
        <Changes key={from} from={from} to={flow.id} />
      )}
    </Card>
  );
}

const isSame = ({ same, added, dropped }: Record<"same" | "added" | "dropped", number>) =>
  same > 0 && added + dropped === 0;

function Changes({ from, to }: { from: string; to: string }) {
  return (
    <Loaded query={useApi(api.flows[":id"].diff, { param: { id: to }, query: { from } }, SLOW_MS)}>
      {({ needsReview, headline, sections, replayed }) => (
        <>
          <Notice
            tone={needsReview ? "warn" : "good"}
            text={!needsReview && isSame(replayed) ? "No change: the flows make the same lookups." : headline}
          />
          {replayed.sessions > 0 && (
            <p className="muted">
              In a replay of {plural(replayed.sessions, "session")}, both make {plural(replayed.same, "lookup")}.
              {replayed.added + replayed.dropped > 0 &&
                ` This one makes ${count(replayed.added)} more, and leaves out ${count(replayed.dropped)}.`}
            </p>
          )}
          {sections.map(({ heading, lines }) => (
            <Part key={heading} title={heading}>
              <ul className="changes">
                {[...new Set(lines)].map((line) => (
                  <li key={line}>{line}</li>
                ))}
              </ul>
            </Part>
          ))}
        </>
      )}
    </Loaded>
  );
}

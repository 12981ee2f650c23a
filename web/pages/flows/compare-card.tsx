import { useState } from "react";
import { Card } from "../../components/card.tsx";
import { Select } from "../../components/field.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { Notice } from "../../components/notice.tsx";
import { Part } from "../../components/panel.tsx";
import type { FlowRow } from "../../lib/answers.ts";
import { api } from "../../lib/api.ts";
import { SLOW_MS, useApi, useFlows } from "../../lib/queries.ts";

export function CompareCard({ flow }: { flow: FlowRow }) {
  const others = useFlows().data?.flows.filter(({ id, damage }) => id !== flow.id && !damage) ?? [];
  const [chosen, setChosen] = useState<string>();
  const from = chosen ?? (others.find(({ server }) => server === flow.server) ?? others[0])?.id;
  const choice = from !== undefined && (
    <Select
      label="The flow to compare with"
      hidesLabel
      value={from}
      options={others.map(({ id }) => [id, `From ${id}`])}
      onChoose={setChosen}
    />
  );
  return (
    <Card title="What changed" actions={choice}>
      {from === undefined ? (
        <p className="muted">There is no other flow to compare it with.</p>
      ) : (
        <Changes key={from} from={from} to={flow.id} />
      )}
    </Card>
  );
}

function Changes({ from, to }: { from: string; to: string }) {
  return (
    <Loaded query={useApi(api.flows[":id"].diff, { param: { id: to }, query: { from } }, SLOW_MS)}>
      {({ needsReview, headline, sections }) => (
        <>
          <Notice tone={needsReview ? "warn" : "good"} text={headline} />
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

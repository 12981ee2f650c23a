import { useState } from "react";
import { Select } from "../../components/field.tsx";
import { Notice } from "../../components/notice.tsx";
import { useFlows } from "../../lib/queries.ts";

interface Props {
  server: string | undefined;
  /** The server's own flow, which may be one that is kept elsewhere. */
  initial?: string;
  /** What choosing none means. Without it, one must be chosen. */
  none?: string;
}

/** A form's field `flow`. Another server's flow is never chosen unasked, and comes with a warning. */
export function FlowSelect({ server, initial = "", none }: Props) {
  const [chosen, setChosen] = useState(initial);
  const flows = useFlows().data?.flows.filter(({ damage }) => !damage) ?? [];
  const others = flows.filter((flow) => ![flow.server, flow.learnedFor].includes(server ?? "") && flow.id !== initial);
  const own = new Set([initial, ...flows.flatMap((flow) => (others.includes(flow) ? [] : flow.id))].filter(Boolean));
  const foreign = others.find(({ id }) => id === chosen);
  return (
    <>
      <Select
        label="Flow"
        name="flow"
        required={none === undefined}
        value={chosen}
        options={[
          ["", none ?? "Choose a flow"],
          ...[...own].map((id) => [id, id] as const),
          ...others.map(({ id, learnedFor }) => [id, `${id} (learned for ${learnedFor})`] as const),
        ]}
        onChoose={setChosen}
      />
      {foreign && (
        <Notice
          tone="warn"
          text={`This flow was learned for ${foreign.learnedFor}. It only fits a server with the same tools.`}
        />
      )}
    </>
  );
}

import { Plug } from "lucide-react";
import { plural } from "../../../src/util/text.ts";
import { Badge } from "../../components/badge.tsx";
import { ChangeButton } from "../../components/button.tsx";
import { Card } from "../../components/card.tsx";
import { Waiting } from "../../components/loaded.tsx";
import { Notice } from "../../components/notice.tsx";
import type { Server, ToolRow } from "../../lib/answers.ts";
import { api, send } from "../../lib/api.ts";
import { useApi, useChange } from "../../lib/queries.ts";

export function ToolsCard({ server }: { server: Server }) {
  const param = { name: server.name };
  const recorded = useApi(api.servers[":name"].tools, { param });
  const test = useChange(() => send(api.servers[":name"].test.$post, { param }), { showsError: true });
  const tools = test.data?.tools ?? recorded.data?.tools ?? [];
  const reads = tools.filter(({ readBy }) => readBy);
  const button = (
    <ChangeButton icon={Plug} busy={test.isPending} onClick={() => test.mutate()}>
      Test the connection
    </ChangeButton>
  );
  return (
    <Card title="Tools" actions={button}>
      {test.isPending && <Waiting doing="Connecting" />}
      {test.error && <Notice tone="bad" text={test.error.message} />}
      {test.data && <Notice tone="good" text={`It answers, and speaks MCP ${test.data.revision}.`} />}
      {tools.length === 0 ? (
        <p className="muted">
          {test.data ? "It lists no tools." : "Test the connection to see which of its tools count as reads."}
        </p>
      ) : (
        <>
          <p className="muted">
            {reads.length} of {plural(tools.length, "tool")} can be looked up
            {!test.data && ", as the newest session listed them"}. stretto never calls the others.
            {tools.some(({ isMarked, readBy }) => !isMarked && !readBy) &&
              " If an unmarked tool only reads, tick it when you learn a flow."}
          </p>
          <ToolTable tools={[...reads, ...tools.filter(({ readBy }) => !readBy)]} />
        </>
      )}
    </Card>
  );
}

function ToolTable({ tools }: { tools: ToolRow[] }) {
  return (
    <table className="table">
      <thead>
        <tr>
          <th className="main">Tool</th>
          <th>Counts as</th>
        </tr>
      </thead>
      <tbody>
        {tools.map(({ name, description, readBy, isMarked }) => (
          <tr key={name}>
            <td className="main">
              <div className="line">
                <span className="tool">{name}</span>
                <span className="muted cut wide">{description}</span>
              </div>
            </td>
            <td>
              <Badge tone={readBy ? "good" : "warn"}>
                {readBy ? "Read" : "Write"}
                {!isMarked && (readBy ? ", on your word" : ", unmarked")}
              </Badge>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

import { useState } from "react";
import { Card } from "../../components/card.tsx";
import { Code } from "../../components/code.tsx";
import { Select } from "../../components/field.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { WithCode } from "../../components/sentence.tsx";
import type { Server } from "../../lib/answers.ts";
import { api } from "../../lib/api.ts";
import { useApi, useServers } from "../../lib/queries.ts";

export function HostConfigCard({ server }: { server: Server }) {
  const [host, setHost] = useState(server.configs[0]?.host ?? "claude-code");
  const hosts = useServers().data?.hosts.map(({ id, title }) => [id, title] as const) ?? [];
  const query = useApi(api.servers[":name"].config, { param: { name: server.name }, query: { host } });
  // Pasting over that entry would lose the secrets that only it holds.
  const present = server.configs.find((config) => config.host === host);
  return (
    <Card
      title="Config for a host"
      actions={<Select label="Host" hidesLabel value={host} options={hosts} onChoose={setHost} />}
    >
      <Loaded query={query}>
        {({ text, file, notes }) => (
          <>
            <p className="muted">
              {present ? (
                <>
                  This host has the server already, in <code>{present.file}</code>. For a copy elsewhere, use this.
                </>
              ) : (
                <>
                  Merge this into <code>{file}</code>.
                </>
              )}
            </p>
            <ul className="changes muted">
              {notes.map((note) => (
                <li key={note}>
                  <WithCode text={note} />
                </li>
              ))}
            </ul>
            <Code label="the config" text={text} look="tall" />
          </>
        )}
      </Loaded>
    </Card>
  );
}

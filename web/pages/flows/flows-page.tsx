import { Workflow } from "lucide-react";
import { Link } from "wouter";
import { Badge } from "../../components/badge.tsx";
import { Empty } from "../../components/empty.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { Page } from "../../components/page.tsx";
import { Sentence } from "../../components/sentence.tsx";
import { NarrowTime, Time } from "../../components/time.tsx";
import type { FlowRow } from "../../lib/answers.ts";
import { pathTo } from "../../lib/api.ts";
import { count } from "../../lib/format.ts";
import { useFlows } from "../../lib/queries.ts";

export function FlowsPage() {
  return (
    <Page title="Flows" about="A flow says what to look up after each call, and where its arguments come from.">
      <Loaded query={useFlows()}>
        {({ flows }) =>
          flows.length > 0 ? (
            <FlowTable flows={flows} />
          ) : (
            <Empty icon={Workflow} title="No flows yet">
              A flow is learned from recorded sessions. <Link href="/">The overview</Link> says when there are enough.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

export function RoleBadge({ flow: { role, usedBy, damage } }: { flow: FlowRow }) {
  if (damage) return <Badge tone="bad">Damaged</Badge>;
  if (usedBy.length > 0) return <Badge tone="good">In use</Badge>;
  if (role === "candidate") return <Badge tone="accent">Candidate</Badge>;
  return <Badge>{role === "previous" ? "Previous" : "Not in use"}</Badge>;
}

function FlowTable({ flows }: { flows: FlowRow[] }) {
  return (
    <table className="table">
      <thead>
        <tr>
          <th className="main">Flow</th>
          <th>State</th>
          <th className="figure wide">Sites</th>
          <th className="figure">Lookups</th>
          <th className="figure wide">Sessions behind it</th>
          <th className="figure wide">Written</th>
        </tr>
      </thead>
      <tbody>
        {flows.map((flow) => (
          <tr key={flow.id}>
            <td className="main">
              <Link href={pathTo("flows", flow.id)} className="row-link">
                {flow.id}
              </Link>
              <NarrowTime unixMs={flow.changedUnixMs} />
              {flow.damage && (
                <p className="hint cut">
                  <Sentence text={flow.damage} />
                </p>
              )}
            </td>
            <td>
              <RoleBadge flow={flow} />
            </td>
            <td className="figure wide">{!flow.damage && count(flow.sites)}</td>
            <td className="figure">{!flow.damage && count(flow.lookups)}</td>
            <td className="figure wide">{!flow.damage && count(flow.sessions)}</td>
            <td className="figure wide muted">
              <Time unixMs={flow.changedUnixMs} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

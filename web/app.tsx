import { Compass } from "lucide-react";
import type { ComponentType } from "react";
import { Link, useLocation } from "wouter";
import { Empty } from "./components/empty.tsx";
import { Locked } from "./components/locked.tsx";
import { Page } from "./components/page.tsx";
import { Shell } from "./components/shell.tsx";
import { ApiError } from "./lib/api.ts";
import { useAbout, useLastError } from "./lib/queries.ts";
import { FlowPage } from "./pages/flows/flow-page.tsx";
import { FlowsPage } from "./pages/flows/flows-page.tsx";
import { JobPage } from "./pages/jobs/job-page.tsx";
import { JobsPage } from "./pages/jobs/jobs-page.tsx";
import { OverviewPage } from "./pages/overview/overview-page.tsx";
import { ServerPage } from "./pages/servers/server-page.tsx";
import { ServersPage } from "./pages/servers/servers-page.tsx";
import { SessionPage } from "./pages/session/session-page.tsx";
import { SessionsPage } from "./pages/sessions/sessions-page.tsx";
import { TrashPage } from "./pages/trash/trash-page.tsx";

const SECTIONS = new Map<string, { List: ComponentType; One?: ComponentType<{ id: string }> }>([
  ["", { List: OverviewPage }],
  ["sessions", { List: SessionsPage, One: SessionPage }],
  ["flows", { List: FlowsPage, One: FlowPage }],
  ["servers", { List: ServersPage, One: ServerPage }],
  ["jobs", { List: JobsPage, One: JobPage }],
  ["trash", { List: TrashPage }],
]);

export function App() {
  const about = useAbout();
  const error = useLastError(about);
  useLocation();
  if (error instanceof ApiError && error.status === 401) return <Locked />;
  if (!about.isFetched) return null;
  // The router's own path is half decoded, which would garble an id that holds a percent sign.
  const [section = "", id] = location.pathname.split("/").slice(1).map(decoded);
  const { List = NoSuchPage, One } = SECTIONS.get(section) ?? {};
  return <Shell section={section}>{id && One ? <One key={id} id={id} /> : <List />}</Shell>;
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function NoSuchPage() {
  return (
    <Page title="Not found">
      <Empty icon={Compass} title="There is no such page">
        <Link href="/">Go to the overview</Link>
      </Empty>
    </Page>
  );
}

import { Link } from "wouter";
import { plural } from "../../../src/base/text.ts";
import type { Server } from "../../../src/console/servers/types.ts";
import { Loaded } from "../../components/loaded.tsx";
import { Notice } from "../../components/notice.tsx";
import { Page } from "../../components/page.tsx";
import { useServers } from "../../lib/queries.ts";
import { GettingStarted } from "./getting-started.tsx";
import { ServerCard } from "./server-card.tsx";

const isInUse = ({ sessions, isRegistered, running = "off" }: Server) =>
  sessions > 0 || isRegistered || running !== "off";

export function OverviewPage() {
  return (
    <Page title="Overview" about="What each server is doing, what it saves, and what to do next.">
      <Loaded query={useServers()}>
        {({ servers, warnings }) => {
          const inUse = servers.filter(isInUse).sort((a, b) => b.sessions - a.sessions);
          const others = servers.length - inUse.length;
          return (
            <>
              {warnings.map((text) => (
                <Notice key={text} tone="warn" text={text} />
              ))}
              {inUse.map((server) => (
                <ServerCard key={server.name} server={server} />
              ))}
              {inUse.length === 0 && <GettingStarted found={others} />}
              {inUse.length > 0 && others > 0 && (
                <p className="muted">
                  Your hosts have <Link href="/servers">{plural(others, "more server")}</Link> without the proxy.
                </p>
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight, ListTree, Search, SearchX } from "lucide-react";
import { useEffect } from "react";
import { Link, useSearchParams } from "wouter";
import { plural } from "../../../src/util/text.ts";
import { MODES } from "../../components/badge.tsx";
import { Button } from "../../components/button.tsx";
import { Empty } from "../../components/empty.tsx";
import { Select } from "../../components/field.tsx";
import { Loaded, Waiting } from "../../components/loaded.tsx";
import { Page } from "../../components/page.tsx";
import { api, withQuery } from "../../lib/api.ts";
import { count } from "../../lib/format.ts";
import { apiQuery, LIVE_MS } from "../../lib/queries.ts";
import { useSearchText } from "./search-text.ts";
import { SessionTable } from "./session-table.tsx";

const PAGE_ROWS = 50;
/** While many logs are still to be read, the list shows those that are. */
const WAIT_MS = 300;
const MODE_OPTIONS = (["record", "shadow", "serve", "holdout"] as const).map(
  (mode) => [mode, MODES[mode].label] as const,
);
const HAS_OPTIONS = [
  ["", "All sessions"],
  ["calls", "With calls"],
  ["lookups", "With lookups"],
  ["writes", "With writes"],
  ["failures", "With failed calls"],
  ["damage", "Damaged"],
] as const;

export function SessionsPage() {
  const [params, setParams] = useSearchParams();
  const [q, setQ] = useSearchText();
  const server = params.get("server") ?? "";
  const [mode = ""] = MODE_OPTIONS.find(([id]) => id === params.get("mode")) ?? [];
  const [has = ""] = HAS_OPTIONS.find(([id]) => id === params.get("has")) ?? [];
  const offset = Number(/^\d{1,9}$/.exec(params.get("offset") ?? "")?.[0] ?? 0);
  const filter = { q, server: server || undefined, mode: mode || undefined, has: has || undefined };
  const query = useQuery({
    ...apiQuery(api.sessions, { query: { ...filter, offset: `${offset}`, limit: `${PAGE_ROWS}`, wait: `${WAIT_MS}` } }),
    refetchInterval: LIVE_MS,
    placeholderData: keepPreviousData,
  });
  const show = (change: Record<string, string | number>) =>
    setParams(withQuery("", { server, mode, has, ...change }), { replace: true });
  const servers = [...new Set([server, ...(query.data?.servers ?? [])])].filter(Boolean).sort();
  const isPastTheEnd =
    offset > 0 && !query.isPlaceholderData && query.data?.indexing === 0 && query.data?.sessions.length === 0;
  useEffect(() => {
    if (isPastTheEnd) show({});
  });

  function search(text: string) {
    setQ(text);
    show({});
  }

  function clear() {
    setQ("");
    setParams({});
  }

  return (
    <Page
      title="Sessions"
      about="Every conversation that went through a wrapped server. New ones appear as they happen."
    >
      <search className="toolbar">
        <div className="search">
          <Search />
          <input
            type="search"
            aria-label="Search sessions"
            placeholder="Search messages, tools and values"
            value={q}
            onChange={(event) => search(event.target.value)}
          />
        </div>
        <Select
          label="Server"
          hidesLabel
          value={server}
          options={[["", "All servers"], ...servers.map((name) => [name, name] as const)]}
          onChoose={(server) => show({ server })}
        />
        <Select
          label="Mode"
          hidesLabel
          value={mode}
          options={[["", "All modes"], ...MODE_OPTIONS]}
          onChoose={(mode) => show({ mode })}
        />
        <Select label="Contents" hidesLabel value={has} options={HAS_OPTIONS} onChoose={(has) => show({ has })} />
      </search>
      <Loaded query={query}>
        {({ sessions, total, exact, indexing }) => {
          const cut = Math.max(0, exact - offset);
          const [whole, partial] = [sessions.slice(0, cut), sessions.slice(cut)];
          return (
            <>
              {indexing > Math.min(total, PAGE_ROWS) && <Waiting doing={`Reading ${plural(indexing, "more log")}`} />}
              {total === 0 && indexing === 0 && (
                <NoSessions isFiltered={!!(q || server || mode || has)} onClear={clear} />
              )}
              {whole.length > 0 && <SessionTable sessions={whole} />}
              {partial.length > 0 && (
                <section className="part">
                  <h2>Found only inside a longer word</h2>
                  <SessionTable sessions={partial} />
                </section>
              )}
              {total > 0 && <Pager offset={offset} total={total} onMove={(offset) => show({ offset })} />}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function NoSessions({ isFiltered, onClear }: { isFiltered: boolean; onClear(): void }) {
  return isFiltered ? (
    <Empty icon={SearchX} title="No session matches" action={<Button onClick={onClear}>Clear the filters</Button>} />
  ) : (
    <Empty icon={ListTree} title="No sessions yet">
      <Link href="/servers">Put the proxy in front of a server</Link>, then work with your agent as usual.
    </Empty>
  );
}

function Pager({ offset, total, onMove }: { offset: number; total: number; onMove(offset: number): void }) {
  const end = Math.min(total, offset + PAGE_ROWS);
  return (
    <div className="pager">
      <span>
        {total > PAGE_ROWS ? `${count(offset + 1)}–${count(end)} of ${count(total)}` : plural(total, "session")}
      </span>
      {total > PAGE_ROWS && (
        <>
          <Button icon={ChevronLeft} busy={offset === 0} onClick={() => onMove(Math.max(0, offset - PAGE_ROWS))}>
            Newer
          </Button>
          <Button icon={ChevronRight} busy={end === total} onClick={() => onMove(end)}>
            Older
          </Button>
        </>
      )}
    </div>
  );
}

import { useQuery } from "@tanstack/react-query";
import { useMemo, useRef } from "react";
import { useSearchParams } from "wouter";
import { Loaded } from "../../components/loaded.tsx";
import { Panel } from "../../components/panel.tsx";
import type { SessionDetail, TimelineRow } from "../../lib/answers.ts";
import { api, send } from "../../lib/api.ts";
import { reveal } from "../../lib/reveal.ts";
import { siteName } from "../../lib/site.ts";
import { CallPanel, MessagePanel } from "./call-panel.tsx";
import { LookupPanel } from "./lookup-panel.tsx";
import { PassedPanel } from "./passed-panel.tsx";
import { type GoTo, keyOfCall, keysOf } from "./selection.ts";
import { Timeline } from "./timeline.tsx";
import { HOST_CHANGES } from "./words.ts";

/** The timeline, and beside it whatever is selected. The selection is in the address, so that it can be shared. */
export function Trace({ session }: { session: SessionDetail }) {
  const { rows } = session;
  const [params, setParams] = useSearchParams();
  const keys = useMemo(() => keysOf(rows), [rows]);
  const asked = keys.indexOf(params.get("at") ?? "");
  const selected = asked >= 0 ? asked : Math.max(0, keys.indexOf(keyOfCall(0)));
  const select = (at = "") => setParams({ at }, { replace: true });
  const row = rows[selected];
  const split = useRef<HTMLDivElement>(null);
  function selectRow(index: number) {
    select(keys[index]);
    reveal(split.current);
  }
  const goTo: GoTo = (call, lookup) => {
    selectRow(keys.indexOf(keyOfCall(call, lookup)));
    // The button that was pressed goes away with its panel.
    split.current?.querySelector<HTMLElement>("[role=listbox]")?.focus({ preventScroll: true });
  };
  return (
    <div className="split trace" ref={split}>
      <Timeline rows={rows} selected={selected} onSelect={selectRow} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <section className="inspector" aria-label="Details" tabIndex={0}>
        {row && "call" in row && <CallDetails session={session} row={row} goTo={goTo} />}
        {row && "text" in row && !("call" in row) && (
          <Panel
            kind={row.kind === "user" ? "Message" : `Turn ${row.turn}`}
            title={row.kind === "user" ? "User" : "Agent"}
          >
            <p className="prose" dir="auto">
              {row.text}
            </p>
          </Panel>
        )}
        {row?.kind === "gap" && row.cause && (
          <Panel kind="Gap" title={HOST_CHANGES[row.cause]}>
            <p>From here on, what the agent had read can be looked up again.</p>
          </Panel>
        )}
        {row?.kind === "gap" && !row.cause && (
          <Panel kind="Gap" title="Records are missing">
            <p>
              Something passed that could not be recorded. It may have been a write, so nothing is learned across it.
            </p>
          </Panel>
        )}
      </section>
    </div>
  );
}

interface Props {
  session: SessionDetail;
  row: Extract<TimelineRow, { call: number }>;
  goTo: GoTo;
}

function CallDetails({ session: { session, revision }, row, goTo }: Props) {
  const param = { id: session.id, call: String(row.call) };
  const key = `${param.id} ${param.call}`;
  const query = useQuery({
    queryKey: [key, revision],
    queryFn: () => send(api.sessions[":id"].calls[":call{[0-9]+}"].$get, { param }),
    // While a live session grows, the call stays on show.
    placeholderData: (data, last) => (last?.queryKey[0] === key ? data : undefined),
  });
  return (
    <Loaded query={query}>
      {(call) => {
        const lookup = row.kind === "lookup" ? call.lookups[row.lookup] : undefined;
        if (lookup) return <LookupPanel lookup={lookup} carrier={siteName(call.tool)} goTo={goTo} />;
        if (row.kind === "user") return <MessagePanel text={row.text} call={call} />;
        return row.kind === "passed" ? <PassedPanel call={call} /> : <CallPanel call={call} />;
      }}
    </Loaded>
  );
}

import { Wrench, Zap } from "lucide-react";
import { useCallback, useMemo, useState } from "react";
import type { FlowSummary, ShownLookup } from "../../../src/core/review/show.ts";
import { plural } from "../../../src/util/text.ts";
import { Badge } from "../../components/badge.tsx";
import { Card, Facts } from "../../components/card.tsx";
import { ChanceMeter, EvidenceList } from "../../components/chance.tsx";
import { Field } from "../../components/field.tsx";
import { Notice } from "../../components/notice.tsx";
import { Panel, Part, Source } from "../../components/panel.tsx";
import { chance, count } from "../../lib/format.ts";
import { argumentLines, drawFlow } from "./graph-layout.ts";

/** A wide graph shrinks to fit, and scrolls once its text would be too small. */
const MIN_ZOOM = 0.75;
const SCROLLBAR_PX = 12;

export function GraphCard({ summary }: { summary: FlowSummary }) {
  const all = useMemo(() => summary.sites.flatMap(({ lookups }) => lookups), [summary]);
  const idle = all.filter(({ active }) => !active).length;
  const [showsIdle, setShowsIdle] = useState(idle === all.length);
  const [binding, setBinding] = useState<string>();
  const shown = useMemo(() => all.filter(({ active }) => active || showsIdle), [all, showsIdle]);
  const selected = shown.find((lookup) => lookup.binding === binding) ?? shown[0];
  const toggle = idle > 0 && (
    <Field
      type="checkbox"
      label={`Show ${count(idle)} below the threshold`}
      checked={showsIdle}
      onChange={(event) => setShowsIdle(event.target.checked)}
    />
  );
  return (
    <Card title="Sites and lookups" actions={toggle}>
      {selected ? (
        <div className="split">
          <FlowGraph lookups={shown} selected={selected} onSelect={setBinding} />
          <div className="inspector">
            <LookupFacts lookup={selected} />
          </div>
        </div>
      ) : (
        <p className="muted">This flow looks nothing up. The job that learned it says why.</p>
      )}
    </Card>
  );
}

interface GraphProps {
  lookups: ShownLookup[];
  selected: ShownLookup;
  onSelect(binding: string): void;
}

function FlowGraph({ lookups, selected, onSelect }: GraphProps) {
  const drawing = useMemo(() => drawFlow(lookups), [lookups]);
  const { width, height } = drawing;
  const [room, setRoom] = useState(width);
  const measure = useCallback((element: HTMLDivElement) => {
    const observer = new ResizeObserver(() => setRoom(element.offsetWidth - SCROLLBAR_PX));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return (
    <div className="graph" ref={measure}>
      <div style={{ width, height, zoom: Math.max(MIN_ZOOM, Math.min(1, room / width)) }}>
        <svg width={width} height={height} aria-hidden="true">
          <marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="5" markerHeight="5" orient="auto">
            <path d="M0 0L8 4L0 8z" />
          </marker>
          {drawing.edges.map(({ id, lookup, path, isLast }) => (
            <path
              key={id}
              d={path}
              className={`edge${lookup === selected ? " selected" : ""}${lookup.active ? "" : " idle"}`}
              markerEnd={isLast ? "url(#arrow)" : undefined}
            />
          ))}
        </svg>
        {drawing.tools.map(({ name, box }) => (
          <div key={name} className="node" style={box} title={name}>
            {lookups.some(({ tool }) => tool === name) ? <Zap className="ours" /> : <Wrench />}
            <span className="tool">{name}</span>
          </div>
        ))}
        {drawing.lookups.map(({ lookup, box }) => (
          <button
            key={lookup.binding}
            type="button"
            className={lookup.active ? "binding" : "binding idle"}
            style={box}
            aria-pressed={lookup === selected}
            onClick={() => onSelect(lookup.binding)}
          >
            <span className="unseen">
              After {lookup.site}, look up {lookup.tool}:
            </span>
            {argumentLines(lookup).map((line) => (
              <span key={line} className="mono cut">
                {line}
              </span>
            ))}
            <span className="hint cut">
              {chance(lookup.chance)} chance · {plural(lookup.sessions, "session")}
            </span>
          </button>
        ))}
      </div>
    </div>
  );
}

function LookupFacts({ lookup }: { lookup: ShownLookup }) {
  const { site, tool, active, only, sessions, tasks, made, used, evidence, followsLinks } = lookup;
  return (
    <Panel kind={`After ${site}, look up`} title={tool} badges={!active && <Badge>Below the threshold</Badge>}>
      {followsLinks && (
        <Notice tone="warn" text="It fetches links found in free text, which a stranger may have written." />
      )}
      <ChanceMeter {...lookup} />
      <Part title="Arguments">
        {lookup.arguments.map(({ name, source, constant }) => (
          <Source key={name} arg={name} source={source}>
            {constant && <Badge tone="warn">Constant</Badge>}
          </Source>
        ))}
        {lookup.arguments.length === 0 && <p className="muted">It takes none.</p>}
      </Part>
      <Part title="Counts">
        <Facts
          facts={{
            "Seen in": `${plural(sessions, "session")}, of ${plural(tasks, "task")}`,
            "In cross-validation": `${count(used)} used of ${count(made)} made`,
            "Made only": only && (only === "with_conversation" ? "with the conversation" : "without the conversation"),
          }}
        />
      </Part>
      {evidence.length > 0 && (
        <Part title="Strongest evidence">
          <EvidenceList evidence={evidence} largest={Math.max(...evidence.map(({ weight }) => Math.abs(weight)))} />
        </Part>
      )}
    </Panel>
  );
}

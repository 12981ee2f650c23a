import type { ReactNode } from "react";
import { duration } from "../lib/format.ts";

interface Props {
  kind: string;
  title: string;
  badges?: ReactNode;
  timing?: { startMs?: number; endMs?: number };
  children: ReactNode;
}

export function Panel({ kind, title, badges, timing: { startMs, endMs } = {}, children }: Props) {
  return (
    <div className="panel">
      <div className="panel-head">
        <p className="hint">
          {kind}
          {startMs !== undefined && endMs !== undefined && ` · took ${duration(endMs - startMs)}`}
        </p>
        <div className="line">
          <h2>{title}</h2>
          {badges}
        </div>
      </div>
      {children}
    </div>
  );
}

export function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div className="part">
      <h3>{title}</h3>
      {children}
    </div>
  );
}

/** An argument, and where its value comes from. `children` follow on the same line. */
export function Source({ arg, source, children }: { arg: string; source: string; children?: ReactNode }) {
  return (
    <p className="source">
      <code>{arg}</code> ← <span className="mono">{source}</span> {children}
    </p>
  );
}

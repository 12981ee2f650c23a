import { type ReactNode, useLayoutEffect, useRef } from "react";
import { plural } from "../../../src/base/text.ts";
import type { Excerpt, Timing } from "../../../src/console/sessions/types.ts";
import { Code } from "../../components/code.tsx";
import { duration } from "../../lib/format.ts";

interface Props {
  kind: string;
  title: string;
  badges?: ReactNode;
  timing?: Timing;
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

/** Recorded text, scrolled to its first highlight. */
export function Recorded({ label, excerpt, look }: { label: string; excerpt: Excerpt; look?: "tall" }) {
  const { text, marks, omittedChars } = excerpt;
  const box = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    const mark = marks.length > 0 ? box.current?.querySelector("mark") : undefined;
    box.current?.scrollTo(0, mark ? mark.offsetTop - box.current.clientHeight / 2 : 0);
  }, [marks]);
  return (
    <>
      <Code ref={box} label={label} text={text} look={look}>
        {marks.flatMap(([start, end], at) => [
          text.slice(marks[at - 1]?.[1] ?? 0, start),
          <mark key={start}>{text.slice(start, end)}</mark>,
        ])}
        {text.slice(marks.at(-1)?.[1] ?? 0)}
      </Code>
      {omittedChars > 0 && <p className="hint">{plural(omittedChars, "more character")} are in the log.</p>}
    </>
  );
}

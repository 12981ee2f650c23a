import { useLayoutEffect, useRef } from "react";
import { plural } from "../../../src/util/text.ts";
import { Code } from "../../components/code.tsx";
import type { Excerpt } from "../../lib/answers.ts";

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
      {omittedChars > 0 && <p className="hint">The log has {plural(omittedChars, "more character")}.</p>}
    </>
  );
}

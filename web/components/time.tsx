import { ago, moment } from "../lib/format.ts";

export function Time({ unixMs }: { unixMs: number }) {
  return <time title={moment(unixMs)}>{ago(unixMs)}</time>;
}

/** Under a row's title on a phone, where its table has no column for the time. */
export function NarrowTime({ unixMs, label }: { unixMs: number; label?: string }) {
  return (
    <p className="hint cut narrow">
      {label && `${label} · `}
      <Time unixMs={unixMs} />
    </p>
  );
}

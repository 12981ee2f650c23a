import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, useCallback, useEffect, useMemo, useRef } from "react";
import type { TimelineRow } from "../../lib/answers.ts";
import { barsOf } from "./bars.ts";
import { RowContent } from "./timeline-row.tsx";

const ROW_PX = 36;
const TWO_LINES_PX = 56;
const ONE_LINE_CHARS = 64;
const SPARE_ROWS = 12;
const PAGE_ROWS = 15;

interface Props {
  rows: TimelineRow[];
  selected: number;
  onSelect(index: number): void;
}

/** Only the rows in view exist, and their heights are known without measuring, so a long session costs no more. */
export function Timeline({ rows, selected, onSelect }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const bars = useMemo(() => barsOf(rows), [rows]);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: (index) => heightOf(rows[index]),
    // A new function makes the list take the heights again.
    getItemKey: useCallback((index: number) => `${index} ${heightOf(rows[index])}`, [rows]),
    overscan: SPARE_ROWS,
  });
  useEffect(() => list.scrollToIndex(selected), [list, selected]);

  function move(event: KeyboardEvent) {
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: PAGE_ROWS,
      PageUp: -PAGE_ROWS,
      End: rows.length,
      Home: -rows.length,
    };
    const step = steps[event.key];
    if (step === undefined) return;
    event.preventDefault();
    onSelect(Math.min(rows.length - 1, Math.max(0, selected + step)));
  }

  const items = list.getVirtualItems();
  return (
    <div className="timeline">
      <div className="timeline-head" aria-hidden="true">
        <span className="turn">Turn</span>
        <span className="what">Step</span>
        <span className="timing">Time within its turn</span>
      </div>
      <div
        ref={scroller}
        className="timeline-rows"
        role="listbox"
        aria-label="Timeline"
        aria-activedescendant={items.some(({ index }) => index === selected) ? `step-${selected}` : undefined}
        tabIndex={0}
        onKeyDown={move}
      >
        <div role="presentation" style={{ height: list.getTotalSize() }}>
          {items.map(({ index, start, size }) => {
            const row = rows[index];
            if (!row) return null;
            const startsTurn = row.kind === "user" || ("turn" in row && row.turn !== undefined);
            return (
              // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list keeps the focus and takes the keys
              <div
                key={index}
                id={`step-${index}`}
                role="option"
                aria-selected={index === selected}
                aria-posinset={index + 1}
                aria-setsize={rows.length}
                className={`step ${row.kind}${startsTurn ? " first" : ""}${size > ROW_PX ? " tall" : ""}`}
                style={{ top: start, height: size }}
                onClick={() => onSelect(index)}
              >
                <RowContent row={row} bar={bars[index]} />
              </div>
            );
          })}
        </div>
      </div>
    </div>
  );
}

function heightOf(row: TimelineRow | undefined): number {
  return row && "text" in row && row.text.length > ONE_LINE_CHARS ? TWO_LINES_PX : ROW_PX;
}

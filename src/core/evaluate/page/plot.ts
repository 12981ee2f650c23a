const [WIDTH, HEIGHT] = [440, 300];
const MARGIN = { left: 52, right: 16, top: 28, bottom: 44 };
const TICKS = 5;

export interface Plot {
  title: string;
  xLabel: string;
  /** Both axes are shares. The horizontal one runs from 0 to 1. */
  yLabel: string;
  series: { name: string; style: "first" | "second" | "guide"; points: [x: number, y: number][] }[];
  markX?: number;
}

/** A step of 1, 2 or 5 times a power of ten that cuts the span into about five parts. */
function roundStep(span: number): number {
  const power = 10 ** Math.floor(Math.log10(span / TICKS));
  return power * ([1, 2, 5].find((factor) => factor * power * TICKS >= span) ?? 10);
}

/** A line plot as inline SVG. Its labels are ours, so they need no escaping. */
export function linePlot({ title, xLabel, yLabel, series, markX }: Plot): string {
  const ys = series.flatMap(({ points }) => points.map(([, y]) => y));
  const [least, most] = [Math.min(0, ...ys), Math.max(0.05, ...ys)];
  const step = roundStep(most - least);
  const [low, high] = [Math.floor(least / step), Math.ceil(most / step - 1e-9)];
  const [left, right, top, bottom] = [MARGIN.left, WIDTH - MARGIN.right, MARGIN.top, HEIGHT - MARGIN.bottom];
  const x = (value: number) => (left + value * (right - left)).toFixed(1);
  const y = (value: number) => (bottom - ((value / step - low) / (high - low)) * (bottom - top)).toFixed(1);
  const text = (at: string, words: string, anchor = "middle") => `<text ${at} text-anchor="${anchor}">${words}</text>`;

  const rows = Array.from({ length: high - low + 1 }, (_, i) => (low + i) * step).map(
    (value) =>
      `<path class="grid" d="M${left} ${y(value)}H${right}"/>${text(`x="${left - 6}" y="${y(value)}" dy="4"`, `${Math.round(100 * value)}%`, "end")}`,
  );
  const columns = Array.from({ length: TICKS + 1 }, (_, i) =>
    text(`x="${x(i / TICKS)}" y="${bottom + 16}"`, (i / TICKS).toFixed(1)),
  );
  const lines = series.map(({ name, style, points }, i) => {
    const line = `<polyline points="${points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ")}"/>`;
    const dots = style === "guide" ? [] : points.map(([a, b]) => `<circle cx="${x(a)}" cy="${y(b)}" r="3"/>`);
    const key = `<polyline points="${left + 130 * i},10 ${left + 130 * i + 18},10"/>${text(`x="${left + 130 * i + 24}" y="14"`, name, "start")}`;
    return `<g class="${style}">${line}${dots.join("")}${key}</g>`;
  });
  const mark =
    markX === undefined ? "" : `<g class="guide"><polyline points="${x(markX)},${top} ${x(markX)},${bottom}"/></g>`;
  const labels =
    text(`x="${x(0.5)}" y="${HEIGHT - 6}"`, xLabel) +
    text(`transform="translate(12 ${(top + bottom) / 2}) rotate(-90)"`, yLabel);
  return `<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${title}">${[...rows, ...columns, mark, ...lines, labels].join("")}</svg>`;
}

import { sumOf } from "../../../src/base/collections.ts";
import { plural } from "../../../src/base/text.ts";
import type { Day } from "../../../src/console/servers/types.ts";
import { MODES } from "../../components/badge.tsx";
import { count, day } from "../../lib/format.ts";

const ORDER = ["record", "shadow", "holdout", "serve"] as const;

const totalOf = ({ sessions }: Day) => sumOf(ORDER, (mode) => sessions[mode]);

export function DaysChart({ days }: { days: Day[] }) {
  const most = Math.max(1, ...days.map(totalOf));
  const inWords = (one: Day) => `${day(one.startUnixMs)}: ${plural(totalOf(one), "session")}`;
  const active = days.filter((one) => totalOf(one) > 0);
  return (
    <figure className="chart">
      <figcaption>
        <h3>Sessions a day</h3>
        <span className="legend">
          {ORDER.map((mode) => (
            <span key={mode}>
              <i className={`swatch ${mode}`} />
              {MODES[mode].label} <b>{count(sumOf(days, ({ sessions }) => sessions[mode]))}</b>
            </span>
          ))}
        </span>
      </figcaption>
      <div className="plot days" role="img" aria-label={active.map(inWords).join("; ") || "None in these days"}>
        <span className="top">{count(most)}</span>
        {days.map((one) => (
          <div key={one.startUnixMs} title={inWords(one)}>
            {ORDER.map((mode) => (
              <i key={mode} className={`swatch ${mode}`} style={{ height: `${(100 * one.sessions[mode]) / most}%` }} />
            ))}
          </div>
        ))}
      </div>
      <div className="axis">
        <span>{days[0] && day(days[0].startUnixMs)}</span>
        <span>Today</span>
      </div>
    </figure>
  );
}

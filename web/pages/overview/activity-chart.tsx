import { sumOf } from "../../../src/util/collections.ts";
import { plural } from "../../../src/util/text.ts";
import { MODES } from "../../components/badge.tsx";
import type { Activity, Period } from "../../lib/answers.ts";
import { clock, count, day, moment } from "../../lib/format.ts";

const ORDER = ["record", "shadow", "holdout", "serve"] as const;
const LABELS = { minute: clock, hour: moment, day };

const totalOf = ({ sessions }: Period) => sumOf(ORDER, (mode) => sessions[mode]);

export function ActivityChart({ unit, periods }: Activity) {
  const most = Math.max(1, ...periods.map(totalOf));
  const inWords = (period: Period) => `${LABELS[unit](period.startUnixMs)}: ${plural(totalOf(period), "session")}`;
  const active = periods.filter((period) => totalOf(period) > 0);
  return (
    <figure className="chart">
      <figcaption>
        <h3>Sessions by the {unit}</h3>
        <span className="legend">
          {ORDER.map((mode) => (
            <span key={mode}>
              <i className={`swatch ${mode}`} />
              {MODES[mode].label} <b>{count(sumOf(periods, ({ sessions }) => sessions[mode]))}</b>
            </span>
          ))}
        </span>
      </figcaption>
      <div className="plot columns" role="img" aria-label={active.map(inWords).join("; ") || "None in this time"}>
        <span className="top">{count(most)}</span>
        {periods.map((period) => (
          <div key={period.startUnixMs} title={inWords(period)}>
            {ORDER.map((mode) => (
              <i
                key={mode}
                className={`swatch ${mode}`}
                style={{ height: `${(100 * period.sessions[mode]) / most}%` }}
              />
            ))}
          </div>
        ))}
      </div>
      <div className="axis">
        <span>{periods[0] && LABELS[unit](periods[0].startUnixMs)}</span>
        <span>Now</span>
      </div>
    </figure>
  );
}

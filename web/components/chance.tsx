import type { Evidence } from "../../src/core/predict/offer.ts";
import { chance as inPercent } from "../lib/format.ts";

/** A chance as a bar, with a tick at the threshold. */
export function ChanceMeter({ chance, threshold }: { chance: number; threshold: number }) {
  return (
    <div className="meter">
      <div className="meter-words">
        <span>
          <b>{inPercent(chance)}</b> chance that the agent asks for it
        </span>
        <span>Threshold {inPercent(threshold)}</span>
      </div>
      <div className="track">
        <i className={chance >= threshold ? "fill" : "fill short"} style={{ width: `${100 * chance}%` }} />
        <i className="tick" style={{ left: `${100 * threshold}%` }} />
      </div>
    </div>
  );
}

/** A weight, which is in log-odds, in words. */
function effectOf(weight: number): string {
  const strength = Math.abs(weight) >= Math.log(3) ? "much " : Math.abs(weight) < Math.log(1.5) ? "a bit " : "";
  return `${strength}${weight > 0 ? "more" : "less"} likely`;
}

/** Each piece of evidence with a bar: to the right where it raises the chance, and to the left where it lowers it. */
export function EvidenceList({ evidence, largest }: { evidence: Evidence[]; largest: number }) {
  return (
    <ul className="evidence">
      {evidence.map(({ name, weight }) => (
        <li key={name}>
          <span>{name === "base rate" ? "how often the agent asks for such a lookup" : name}</span>
          <span className="scale">
            <i className={weight > 0 ? "for" : "against"} style={{ width: `${(50 * Math.abs(weight)) / largest}%` }} />
          </span>
          <span className="effect" title={`It multiplies the odds by ${Math.exp(weight).toPrecision(2)}`}>
            {effectOf(weight)}
          </span>
        </li>
      ))}
    </ul>
  );
}

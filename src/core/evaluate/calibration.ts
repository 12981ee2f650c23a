import { sumOf } from "../../util/collections.ts";
import { inEpoch } from "../replay/recording.ts";
import type { Simulation } from "../replay/simulate.ts";

const BINS = 10;

const emptyBins = () => Array.from({ length: BINS }, () => ({ count: 0, chances: 0, wanted: 0 }));
type Bins = ReturnType<typeof emptyBins>;

/** Expected calibration error: the mean gap between predicted and observed. */
function errorOf(bins: Bins): number {
  return sumOf(bins, ({ chances, wanted }) => Math.abs(chances - wanted)) / (sumOf(bins, ({ count }) => count) || 1);
}

/** Predicted against observed use. An offer that comes up again at the same chance counts once. */
export class Calibration {
  readonly #offers = emptyBins();
  readonly #lookups = emptyBins();

  add({ decisions }: Simulation): void {
    const lastChance = new Map<string, number>();
    for (const { decision, epoch, wanted } of decisions) {
      for (const offer of decision.offers) {
        const [label, place] = [wanted(offer), inEpoch(epoch, offer.key)];
        const isNew = lastChance.get(place) !== offer.chance;
        lastChance.set(place, offer.chance);
        for (const bins of [isNew && this.#offers, offer.verdict === "make" && this.#lookups]) {
          const bin = bins ? bins[Math.min(BINS - 1, Math.floor(offer.chance * BINS))] : undefined;
          if (!bin || label === undefined) continue;
          bin.count++;
          bin.chances += offer.chance;
          bin.wanted += Number(label);
        }
      }
    }
  }

  /** `errorOfLookups` leaves out the offers that were not made, since many near-zero ones make `error` look good. */
  report() {
    const bins = this.#offers.flatMap(({ count, chances, wanted }, i) =>
      count
        ? [{ from: i / BINS, to: (i + 1) / BINS, offers: count, predicted: chances / count, observed: wanted / count }]
        : [],
    );
    return { error: errorOf(this.#offers), errorOfLookups: errorOf(this.#lookups), bins };
  }
}

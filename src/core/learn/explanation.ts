import type { Binding } from "../flows/bindings.ts";
import type { RecordedCall } from "../replay/recording.ts";
import type { TrainingSession } from "./training-session.ts";

/** One of the agent's reads that a binding would have made. */
export interface Explained {
  session: TrainingSession;
  call: RecordedCall;
}

/** A binding, with the reads that it explains. */
export interface Explanation {
  binding: Binding;
  name: string;
  /** The flags without which the binding may not be used, such as `--follow-links`. */
  needs: string[];
  explains: Explained[];
  /** All the calls that it gave on the results where it explained one. */
  gave: number;
  /** How many of the reads that it explains it would have spelled exactly as the agent did. */
  exact: number;
  /** Set where it stands for several variants: the share of their reads that it explains itself. */
  usualShare?: number;
}

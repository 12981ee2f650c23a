import { EvidenceList } from "../../components/chance.tsx";
import { Notice } from "../../components/notice.tsx";
import type { Reason } from "../../lib/answers.ts";
import { chance } from "../../lib/format.ts";

const STRONGEST_EVIDENCE = 5;

/** What the arbiter did to an offer's chance, if the flow has one. */
export function ArbiterNote({ arbiter }: Reason) {
  if (!arbiter) return null;
  const { model, ownChance, unanswered } = arbiter;
  if (unanswered)
    return <Notice tone="warn" text={`The arbiter gave no answer, so the flow decided alone: ${unanswered}`} />;
  return (
    <p>
      The arbiter{model && ` (${model})`} set this chance.
      {ownChance !== undefined && ` The flow's own evidence gave ${chance(ownChance)}.`}
    </p>
  );
}

export function Reasons({ evidence, decider }: Reason) {
  if (evidence.length === 0) {
    return (
      <p className="muted">{decider === "habit" ? "Habit goes by what usually came next." : "None was logged."}</p>
    );
  }
  const rest = evidence.slice(STRONGEST_EVIDENCE);
  const largest = Math.abs(evidence[0]?.weight ?? 0);
  return (
    <div>
      <EvidenceList evidence={evidence.slice(0, STRONGEST_EVIDENCE)} largest={largest} />
      {rest.length > 0 && (
        <details>
          <summary>{rest.length} weaker</summary>
          <EvidenceList evidence={rest} largest={largest} />
        </details>
      )}
    </div>
  );
}

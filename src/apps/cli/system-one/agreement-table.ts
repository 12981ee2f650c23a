import type { Agreement, GroupedAgreement } from "../../../integrations/system-one/surveys/agreement.ts";
import { percent } from "../../../util/text.ts";
import { table } from "../../terminal/table.ts";

export function agreementTable(heading: string, baseline: string, { groups, ...all }: GroupedAgreement): string {
  const row = (name: string, counts: Agreement) => {
    return [
      name,
      String(counts.answered),
      ...[counts.agreed, counts.baseline].map((n) => percent(n / counts.answered)),
    ];
  };
  const rows = [...groups.map((group) => row(group.name, group)), row("all", all)];
  return table([[heading, "Answered", "As the agent", baseline], ...rows], "  ");
}

import type { Comparison } from "../../../core/evaluate/savings/compare.ts";
import { turnsName } from "../../../core/evaluate/savings/findings.ts";
import type { Savings } from "../../../core/evaluate/savings/savings.ts";
import { percent, plural } from "../../../util/text.ts";
import { paragraphs, table } from "../../terminal/table.ts";

export function savingsInWords(savings: Savings): string {
  const { summary, verdict, measured, conversations, delivered, caveats } = savings;
  const parts = [summary];
  if (measured) {
    const rows = [
      ["Per conversation", "Held out", "Served", "Saved", "95% interval", "Share"],
      row(turnsName(savings), measured.turns, 2),
      row("the agent's tool calls", measured.toolCalls, 2),
      row("the server's calls, with lookups", measured.serverCalls, 2),
      row("input tokens, estimated", measured.tokens, 0),
      ...(measured.money ? [row("money, estimated", measured.money, 4)] : []),
    ];
    parts.push(`${conversations.served} served and ${conversations.holdout} held out:\n${table(rows, "  ")}`);
  }
  if (delivered.conversations > 0) {
    const tokens = `about ${plural(delivered.tokens, "token")}`;
    // Without a holdout, the summary has given their number.
    const what =
      verdict === "no-holdout" ? `They hold ${tokens}` : `Delivered ${plural(delivered.lookups, "lookup")} (${tokens})`;
    parts.push(`${what}; the agent repeated ${delivered.repeated}.`);
  }
  return paragraphs(...parts, caveats.join("\n"));
}

function row(name: string, { holdout, served, saved, interval, share }: Comparison, digits: number): string[] {
  const figure = (value: number) =>
    value.toLocaleString("en-US", {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
      signDisplay: "negative",
    });
  return [name, ...[holdout, served, saved].map(figure), interval.map(figure).join(" to "), percent(share)];
}

import { type Command, InvalidArgumentError, Option } from "commander";

/** Parses `A,B`. A repeated flag adds to the list. */
export function commaList(text: string, earlier: string[] = []): string[] {
  const items = text.split(",").map((item) => item.trim());
  return [...earlier, ...items.filter(Boolean)];
}

export function numberBetween(least: number, most = Number.POSITIVE_INFINITY): (text: string) => number {
  return (text) => {
    const value = text.trim() === "" ? Number.NaN : Number(text);
    if (Number.isFinite(value) && value >= least && value <= most) return value;
    const range = Number.isFinite(most) ? `from ${least} to ${most}` : `of ${least} or more`;
    throw new InvalidArgumentError(`Give a number ${range}.`);
  };
}

export function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`Give a whole number of ${least} or more.`);
  };
}

export const jsonOption = (): Option => new Option("--json", "print the report as JSON");

/** Ends a command's help with examples. */
export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText("after", `\nExample:\n${examples.map((example) => `  ${example}`).join("\n")}`);
}

// The texts that cost each result parser the most.
import { MAX_RESULT_BYTES } from "../../src/core/results/limits.ts";

/** `unit` repeated between `start` and `end`, up to a size in bytes. */
export function filled(unit: string, start = "", end = "", bytes = MAX_RESULT_BYTES): string {
  return start + unit.repeat(Math.floor((bytes - start.length - end.length) / Buffer.byteLength(unit))) + end;
}

const aliases = Array.from({ length: 200 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`).join("\n");
const KIB = 1024;
export const AWKWARD_RESULTS = {
  "one long word": filled("a"),
  "one long line of words": filled("a1 "),
  "one long run of spaces": filled(" ", "a", "b"),
  "one long run of dots": filled("a."),
  "tiny lines": filled("a\n"),
  "tiny lines with CRLF": filled("\r\n", "a", "b"),
  "deep JSON": filled("[", "", "]"),
  "tiny numbers": filled("1,", "[", "1]"),
  "tiny exact numbers": filled("1.0,", "[", "1]"),
  "one long number": filled("1", "[", "]"),
  "one long string beside an exact number": filled("a", '[1.0,"', '"]'),
  "one string of escapes beside an exact number": filled("\\n", '[1.0,"', '"]'),
  "brackets without commas": filled("[]", "[", "]"),
  "JSON that ends badly": filled(`"${"a".repeat(400)}",`, "[1.0,", "x]"),
  "strings that hold JSON": filled(`"[${"1.0,".repeat(200)}1]",`, "[", "1]"),
  "strings that nearly hold JSON": filled(`"[${"1.0,".repeat(200)}x y]",`, "[", "1]"),
  "tiny JSON Lines": filled('{"a":1.0}\n'),
  "JSON Lines of long strings": filled(`[1.0,"${"a".repeat(60 * KIB)}"]\n`),
  "Python lines of escapes": filled(`['${"\\n".repeat(30 * KIB)}']\n`),
  "strings that hold Python escapes": filled(`"['${"\\\\n".repeat(20 * KIB)}']",`, "[", "1]"),
  "strings that hold fenced JSON": filled(`"${"```\\n[1.0,}]\\n```\\n".repeat(900)}",`, "[", "1]"),
  "fences of broken JSON": filled(`\`\`\`\n[${"1.0,".repeat(15_000)}x y]\n\`\`\`\n`),
  "broken JSON Lines": filled('{"a":}\n'),
  "lines that open a bracket": filled('["a"\n]]\n{"a'),
  "code fences": filled("```\n[1.0,x y]\n```\n"),
  "large code fences": filled(`\`\`\`\n[${"1.0,".repeat(9000)}1]\n\`\`\`\n`),
  "Python escapes": filled("\\n", "['", "']", 1024 * KIB),
  "Python calls": filled("f(a=1),", "[", "]", 1024 * KIB),
  "YAML items": filled("- a\n"),
  "YAML aliases": `a0: &a0 [x]\n${aliases}`,
  "YAML aliases of a long word": filled("- *a\n", `- &a ${"a".repeat(100 * KIB)}\n`),
  "deep YAML": `${filled("- ", "", "a", 5 * KIB)}`,
  "deep YAML in brackets": filled("[", "a: ", "", 5 * KIB),
  "YAML errors": filled("- ]\n"),
  "YAML tags": filled("!a ", "- ", "", 5 * KIB),
  "lines of assignments": filled(`${"a=1 ".repeat(400)}\n`),
  "lines of labels": filled(`${"a: 1, ".repeat(300)}\n`),
  "lines of parts": filled(`- ${"a (b) - ".repeat(200)}\n`),
  "lines of tabs": filled(`${"\t:".repeat(950)}\n`),
  "lines of lists": filled(`a: ${"b, ".repeat(600)}\n`),
  "lines of open brackets": filled(`${"a ( [ ".repeat(300)}\n`),
  "lines of open quotes": filled(`${" “a a='".repeat(200)}\n`),
  "lines of spaces": filled(`a${" ".repeat(1900)}b\n`),
  "a wide table": filled(`${"|a".repeat(900)}|\n`, `${"|h".repeat(900)}|\n|---|\n`),
  "wide CSV": filled(`${'"a,'.repeat(600)}\n`, "a,b\n"),
  links: filled("http://a.b/c "),
  paths: filled(`${"a.b".repeat(300)}! `),
};

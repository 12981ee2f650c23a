// The lending library for tests of size. A call with `mib` and `shape` gets a result of that size and shape.
const TOOLS = ["get_member", "get_loan", "get_book"].map((name) => ({ name, annotations: { readOnlyHint: true } }));
const MIB = 2 ** 20;
const text = (value) => `{"content":[{"type":"text","text":${JSON.stringify(JSON.stringify(value))}}]}`;

function resultFor({ name, arguments: { id, mib, shape } }) {
  if (shape === "objects") return `{"content":[],"many":[${"{},".repeat((mib * MIB) / 3)}{}]}`;
  if (shape === "deep")
    return `{"content":[],"structuredContent":${'{"a":'.repeat(mib * 1e5)}1${"}".repeat(mib * 1e5)}}`;
  if (mib) return text({ loans: ["loan-big"], filler: "x".repeat(mib * MIB) });
  if (id === "loan-huge-a") return text("x".repeat(70 * MIB));
  if (name === "get_member") return text({ loans: [`loan-${id}-a`, `loan-${id}-b`] });
  return text(name === "get_loan" ? { book: `book-of-${id}` } : { id });
}

let rest = "";
process.stdin.setEncoding("utf8").on("data", (chunk) => {
  const lines = chunk.split("\n");
  lines[0] = rest + lines[0];
  rest = lines.pop();
  for (const { id, method, params } of lines.map((line) => JSON.parse(line))) {
    if (id === undefined || method === "subscriptions/listen") continue;
    const result = method === "tools/call" ? resultFor(params) : JSON.stringify({ tools: TOOLS });
    // The id comes last, as the official SDK writes it.
    process.stdout.write(`{"result":${result},"jsonrpc":"2.0","id":${JSON.stringify(id)}}\n`);
  }
});

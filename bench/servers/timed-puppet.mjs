// A server whose answers come from whoever listens on the given socket. At its end it writes down when it was at work.
import { writeFileSync } from "node:fs";
import { connect } from "node:net";

const [socketPath] = process.argv.slice(2);
const player = connect(socketPath);
const spans = [];
const nowMs = () => Number(process.hrtime.bigint()) / 1e6;
const linesIn = (bytes) => bytes.toString("latin1").split("\n").length - 1;
let [open, sinceMs] = [0, 0];

process.stdin.on("data", (bytes) => {
  if (open === 0) sinceMs = nowMs();
  open += linesIn(bytes);
  player.write(bytes);
});
player.on("data", (bytes) => {
  open -= linesIn(bytes);
  if (open === 0) spans.push([sinceMs, nowMs()]);
  process.stdout.write(bytes);
});
process.stdin.on("end", () => {
  writeFileSync(`${socketPath}.spans`, JSON.stringify(spans));
  process.exit();
});

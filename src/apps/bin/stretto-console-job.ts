import { text } from "node:stream/consumers";
import { performTask } from "../console/jobs/perform.ts";
import { runMain } from "../terminal/run.ts";

await runMain("stretto", async () => performTask(JSON.parse(await text(process.stdin))));

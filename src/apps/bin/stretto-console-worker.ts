export { runTask as default } from "../console/worker.ts";

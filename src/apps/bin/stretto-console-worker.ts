export { runTask as default } from "../console/work/tasks.ts";

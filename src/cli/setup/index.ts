import type { Command } from "commander";
import { demoCommand } from "../learning/demo.ts";
import { doctorCommand } from "./doctor.ts";
import { hookCommand } from "./hook.ts";
import { initCommand } from "./init.ts";
import { statusCommand } from "./status.ts";
import { toolsCommand } from "./tools.ts";
import { unwrapCommand } from "./unwrap.ts";
import { wrapCommand } from "./wrap.ts";

export const setupCommands: (() => Command)[] = [
  demoCommand,
  wrapCommand,
  statusCommand,
  doctorCommand,
  hookCommand,
  initCommand,
  toolsCommand,
  unwrapCommand,
];

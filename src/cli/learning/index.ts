import type { Command } from "commander";
import { compileCommand } from "./compile.ts";
import { learnCommand } from "./learn.ts";
import { phase0Command } from "./phase0.ts";
import { replayCommand } from "./replay.ts";

export const learningCommands: (() => Command)[] = [phase0Command, learnCommand, compileCommand, replayCommand];

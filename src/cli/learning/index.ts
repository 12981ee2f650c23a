import type { Command } from "commander";
import { learnCommand } from "./learn.ts";
import { replayCommand } from "./replay.ts";

export const learningCommands: (() => Command)[] = [learnCommand, replayCommand];

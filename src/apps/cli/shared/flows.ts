// The flags that name a flow to read or write.
import { Argument, Option } from "commander";
import { outFile, path } from "./flags.ts";

const PREFERRED = {
  candidate: "the server's candidate, else its flow in use",
  inUse: "the server's flow in use, else its candidate",
};

export const flowFlag = (prefer: keyof typeof PREFERRED) =>
  new Option("--flow <FILE>", `the flow (default: ${PREFERRED[prefer]})`).argParser(path);
export const outFlow = outFile("the flow", "the server's candidate");

export const FLOW_OPERAND = new Argument("[FLOW]", "a flow's file, or a server's name");

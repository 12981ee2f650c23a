import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** Makes a path absolute, expanding a leading `~`, since hosts start us without a shell. */
export function expandPath(path: string): string {
  return resolve(/^~(?:$|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : path);
}

/** The data directory. */
export function dataHome(): string {
  return expandPath(process.env.STRETTO_HOME || "~/.stretto");
}

/** Where things go in a data directory. `name` is a server's name, already safe as a file name. */
export function dataLayout(home = dataHome()) {
  return {
    home,
    logsRoot: join(home, "logs"),
    logs: (name: string) => join(home, "logs", name),
    flowsRoot: join(home, "flows"),
    /** The flow that is served. */
    flow: (name: string) => join(home, "flows", `${name}.flow.json`),
    /** The flow that was last learned and awaits review. */
    candidate: (name: string) => join(home, "flows", `${name}.candidate.flow.json`),
    context: join(home, "context"),
    backups: join(home, "backups"),
    registry: join(home, "servers.json"),
    oracleCache: join(home, "oracle-cache"),
    jobs: join(home, "console", "jobs"),
    trash: join(home, "console", "trash"),
  };
}

export type DataLayout = ReturnType<typeof dataLayout>;

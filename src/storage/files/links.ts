import { lstat, realpath } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";

/** A path, which need not exist yet, made absolute and with its links followed. */
export function resolved(path: string): Promise<string> {
  const absolute = resolve(path);
  const parent = dirname(absolute);
  return realpath(path).catch(async () =>
    parent === absolute ? parent : join(await resolved(parent), basename(absolute)),
  );
}

/** The file that a link leads to, which a rename would otherwise cut off from it. Any other path stays as it is. */
export async function throughLink(path: string): Promise<string> {
  const isLink = (await lstat(path).catch(() => undefined))?.isSymbolicLink();
  return isLink ? realpath(path).catch(() => path) : path;
}

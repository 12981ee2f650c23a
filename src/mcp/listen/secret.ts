import { createHash, timingSafeEqual } from "node:crypto";

const digest = (text: string) => createHash("sha256").update(text).digest();

/** Takes as long whichever character differs. */
export function isSecret(offered: string | undefined, secret: string): boolean {
  return offered !== undefined && timingSafeEqual(digest(offered), digest(secret));
}

export function bearerTokenOf(authorization = ""): string | undefined {
  return /^Bearer +(.+)$/i.exec(authorization)?.[1];
}

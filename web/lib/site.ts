import { MESSAGE_SITE } from "../../src/core/flows/message-site.ts";

export const isMessage = (site: string): boolean => site === MESSAGE_SITE;

/** What a lookup follows, as it stands in a sentence. */
export const siteName = (site: string): string => (isMessage(site) ? "the user's message" : site);

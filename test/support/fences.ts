/** Text with the random number of each lookup's fence replaced by N, so that it can be compared. */
export const anyFence = (text: string): string => text.replace(/(<\/?result-)\d{6}>/g, "$1N>");

/** A lookup's text as `anyFence` leaves it. */
export const fenced = (text: string): string => `<result-N>\n${text}\n</result-N>`;

/** The least probability that counts as agreed. It stands apart so that `--help` need not load the judge. */
export const DEFAULT_CONFIRM_THRESHOLD = 0.5;

/** Gemini CLI adds this argument to every tool, to order its own calls, and sends it on to the server. */
export const HOST_ARGUMENT = "wait_for_previous";

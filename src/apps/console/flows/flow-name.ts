/** The API names a flow by its id, or by its path if it is kept outside `flows`. The pages use this too. */
export const isFlowPath = (flow: string): boolean => /[/\\]/.test(flow);

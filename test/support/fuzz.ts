/** For a property that needs more or fewer runs than the usual 100. FUZZ_RUNS scales it as it does the others. */
export const runs = (usual: number) => ({ numRuns: Math.ceil((usual * Number(process.env.FUZZ_RUNS ?? 100)) / 100) });

// Loaded into the proxy with --import and --expose-gc: on SIGUSR2 it prints how many bytes are in use.
process.on("SIGUSR2", () => {
  gc();
  gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  console.error(`in use: ${heapUsed + arrayBuffers}`);
});

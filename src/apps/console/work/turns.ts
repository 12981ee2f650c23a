export type InTurn = <Value>(work: () => Promise<Value>) => Promise<Value>;

/** Gives a function that starts each piece of work once the one before it has ended, however that went. */
export function takingTurns(): InTurn {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}

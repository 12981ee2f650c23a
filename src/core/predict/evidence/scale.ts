/** Turns a figure into a fact: the first wording whose bound it does not pass, or else the last. */
export function scale(...steps: [...[most: number, wording: string][], beyond: string]): (figure: number) => string {
  return (figure) => {
    for (const step of steps) {
      if (typeof step === "string") return step;
      if (figure <= step[0]) return step[1];
    }
    return "";
  };
}

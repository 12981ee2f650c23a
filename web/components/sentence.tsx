/** A message that was written for a terminal: it gets a capital and a full stop, and its `commands` become code. */
export function Sentence({ text }: { text: string }) {
  const capitalised = text.replace(/^[a-z]+(?= )/, (word) => word.charAt(0).toUpperCase() + word.slice(1));
  return <WithCode text={capitalised.replace(/(?<=\w)$/, ".")} />;
}

/** For finished sentences, which may begin with a name that must keep its case. */
export function WithCode({ text }: { text: string }) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 === 1 ? <code key={at}>{part}</code> : part));
}

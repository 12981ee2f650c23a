import { useState } from "react";

let lastText = "";

/** What is searched for is often a customer's name, so it is kept in memory and not in the browser's history. */
export function useSearchText(): [string, (text: string) => void] {
  const [text, setText] = useState(lastText);
  function change(next: string) {
    lastText = next;
    setText(next);
  }
  return [text, change];
}

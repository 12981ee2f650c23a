import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactElement } from "react";
import { Sentence } from "./sentence.tsx";

const ICONS = { info: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

interface Props {
  tone: keyof typeof ICONS;
  /** A string is dressed as a sentence, so recorded values come as elements, which are shown as they are. */
  text: string | ReactElement;
}

export function Notice({ tone, text }: Props) {
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <p>{typeof text === "string" ? <Sentence text={text} /> : text}</p>
    </div>
  );
}

export function Warnings({ texts }: { texts: string[] }) {
  return [...new Set(texts)].map((text) => <Notice key={text} tone="warn" text={text} />);
}

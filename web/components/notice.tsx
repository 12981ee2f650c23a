import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Sentence } from "./sentence.tsx";

const ICONS = { info: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

/** `children` are the things that can be done about it. */
export function Notice({ tone, text, children }: { tone: keyof typeof ICONS; text: string; children?: ReactNode }) {
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <p>
        <Sentence text={text} />
      </p>
      {children && <div className="actions">{children}</div>}
    </div>
  );
}

import { Check, Copy } from "lucide-react";
import { type ReactNode, type Ref, useEffect, useState } from "react";
import { toast } from "../lib/toast.ts";
import { Button } from "./button.tsx";

const COPIED_MS = 1500;

interface Props {
  /** What it holds, for those who cannot see it. */
  label: string;
  text: string;
  /** Shown in place of the text. */
  children?: ReactNode;
  look?: "line" | "tall" | "terminal";
  ref?: Ref<HTMLPreElement>;
}

/** Text as it is, with a button that copies it. */
export function Code({ label, text, children = text, look, ref }: Props) {
  const [isCopied, setCopied] = useState(false);
  useEffect(() => {
    const timer = isCopied ? setTimeout(setCopied, COPIED_MS, false) : undefined;
    return () => clearTimeout(timer);
  }, [isCopied]);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
    } catch {
      toast({ text: "The browser does not allow copying here. Select the text, and copy it yourself.", isError: true });
    }
  }

  return (
    <figure className={`code ${look ?? ""}`} aria-label={label}>
      <pre ref={ref} tabIndex={look === "line" ? undefined : 0}>
        {children}
      </pre>
      <Button
        look="quiet icon"
        icon={isCopied ? Check : Copy}
        aria-label={isCopied ? "Copied" : `Copy ${label}`}
        onClick={copy}
      />
    </figure>
  );
}

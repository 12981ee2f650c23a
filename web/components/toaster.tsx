import { X } from "lucide-react";
import { toast, useToast } from "../lib/toast.ts";
import { Button } from "./button.tsx";
import { Sentence } from "./sentence.tsx";

export function Toaster() {
  const { text, isError, action } = useToast() ?? {};
  function act() {
    toast();
    action?.run();
  }
  return (
    <div role="status" className="toaster">
      {text && (
        <div className={isError ? "toast bad" : "toast"}>
          <p>
            <Sentence text={text} />
          </p>
          {action && (
            <Button data-changes onClick={act}>
              {action.label}
            </Button>
          )}
          <Button look="quiet icon" icon={X} aria-label="Close" onClick={() => toast()} />
        </div>
      )}
    </div>
  );
}

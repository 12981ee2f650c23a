import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { Button } from "./button.tsx";
import { Notice } from "./notice.tsx";

interface Props {
  title: string;
  /** The words on the button that goes ahead. Without them it can only be closed. */
  confirm?: string;
  isDangerous?: boolean;
  /** The change that it makes. */
  change: { isPending: boolean; error: Error | null };
  onConfirm(form: FormData): void;
  onClose(): void;
  children: ReactNode;
}

/** A form in the browser's own modal dialog, which keeps the focus inside and gives it back. */
export function Dialog({ title, confirm, isDangerous, change, onConfirm, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onCancel={onClose}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (!change.isPending) onConfirm(new FormData(event.currentTarget));
        }}
      >
        <h2 id={titleId}>{title}</h2>
        {children}
        {change.error && <Notice tone="bad" text={change.error.message} />}
        <div className="actions end">
          <Button onClick={onClose}>{confirm ? "Cancel" : "Close"}</Button>
          {confirm && (
            <Button data-changes type="submit" look={isDangerous ? "danger" : "primary"} busy={change.isPending}>
              {confirm}
            </Button>
          )}
        </div>
      </form>
    </dialog>
  );
}

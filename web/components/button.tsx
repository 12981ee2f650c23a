import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { useAbout } from "../lib/queries.ts";

interface Props extends ComponentProps<"button"> {
  icon?: LucideIcon;
  look?: "primary" | "danger" | "quiet" | "quiet icon";
  /** It ignores clicks, and keeps the focus that `disabled` would drop. */
  busy?: boolean;
}

export function Button({ icon: Icon, look, busy, onClick, children, ...rest }: Props) {
  return (
    <button
      type="button"
      className={`button ${look ?? ""}`}
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

/** A button that changes something, and so is off in a read-only console. */
export function ChangeButton(props: Props) {
  const isOff = useAbout().data?.readOnly;
  return <Button data-changes {...props} {...(isOff && { disabled: true, title: "This console is read-only" })} />;
}

import { type ComponentProps, useId } from "react";

interface Labelled {
  label: string;
  hint?: string;
}

export function Field({ label, hint, ...input }: Labelled & ComponentProps<"input">) {
  const id = useId();
  return (
    <div className={input.type === "checkbox" ? "field check" : "field"}>
      <label htmlFor={id}>{label}</label>
      <input id={id} aria-describedby={hint && `${id}-hint`} autoComplete="off" spellCheck={false} {...input} />
      <Hint id={id} hint={hint} />
    </div>
  );
}

interface Choices extends Labelled, Omit<ComponentProps<"select">, "onChange"> {
  options: (readonly [value: string, label: string])[];
  onChoose?(value: string): void;
  /** For a toolbar, where the options say what it is. */
  hidesLabel?: boolean;
}

export function Select({ label, hint, options, onChoose, hidesLabel, ...select }: Choices) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id} className={hidesLabel ? "unseen" : undefined}>
        {label}
      </label>
      <select id={id} aria-describedby={hint && `${id}-hint`} onChange={(e) => onChoose?.(e.target.value)} {...select}>
        {options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
      <Hint id={id} hint={hint} />
    </div>
  );
}

function Hint({ id, hint }: { id: string; hint: string | undefined }) {
  return (
    hint && (
      <p id={`${id}-hint`} className="hint">
        {hint}
      </p>
    )
  );
}

/** What was typed into a form, by the fields' names. An empty field is undefined. */
export function valuesOf(form: FormData) {
  const text = (name: string) => String(form.get(name) ?? "").trim() || undefined;
  return { text, number: (name: string) => (text(name) === undefined ? undefined : Number(text(name))) };
}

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

interface Choices<Value> extends Labelled, Omit<ComponentProps<"select">, "onChange"> {
  options: readonly (readonly [value: Value, label: string])[];
  onChoose?(value: NoInfer<Value>): void;
  /** For a toolbar, where the options say what it is. */
  hidesLabel?: boolean;
}

export function Select<Value extends string>({
  label,
  hint,
  options,
  onChoose,
  hidesLabel,
  ...select
}: Choices<Value>) {
  const id = useId();
  const choose = (option?: (typeof options)[number]) => option && onChoose?.(option[0]);
  return (
    <div className="field">
      <label htmlFor={id} className={hidesLabel ? "unseen" : undefined}>
        {label}
      </label>
      <select
        id={id}
        aria-describedby={hint && `${id}-hint`}
        onChange={(e) => choose(options[e.target.selectedIndex])}
        {...select}
      >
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
  const number = (name: string) => (text(name) === undefined ? undefined : Number(text(name)));
  /** What a `PercentField` holds, from 0 to 1. */
  const share = (name: string) => scaled(number(name), 0.01);
  return { text, number, share };
}

/** Without the noise that would make 0.07 into 7.000000000000001. */
const scaled = (value: number | undefined, by: number) => value && Number((value * by).toPrecision(12));

/** A share, which is typed in percent since the pages show it so. */
export function PercentField({ label, share, ...rest }: Labelled & { name: string; share?: number }) {
  return (
    <Field
      label={`${label} (%)`}
      type="number"
      min={0}
      max={100}
      step="any"
      defaultValue={scaled(share, 100)}
      {...rest}
    />
  );
}

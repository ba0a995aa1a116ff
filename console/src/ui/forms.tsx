import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";

import type { FormField } from "../api/model";
import { Problem } from "./notices";

export type Values = Record<string, string | undefined>;

interface FormProps {
  verb: string;
  onSubmit: (values: Values) => Promise<void>;
  onCancel?: () => void;
  destructive?: boolean;
  extra?: ComponentChildren;
  children?: ComponentChildren;
}

// The server checks the values. Its refusal shows here, and what was typed stays.
export function Form({ verb, onSubmit, onCancel, destructive, extra, children }: FormProps) {
  const [error, setError] = useState<Error>();
  const [busy, setBusy] = useState(false);

  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    setError(undefined);
    const values = Object.fromEntries(new FormData(event.target as HTMLFormElement, event.submitter)) as Values;
    onSubmit(values)
      .catch(setError)
      .finally(() => setBusy(false));
  }

  return (
    <form onSubmit={submit}>
      {children}
      <Problem error={error} />
      <div class="actions">
        {onCancel && (
          <button type="button" onClick={onCancel}>
            Cancel
          </button>
        )}
        <button class={destructive ? "destructive" : "primary"} aria-disabled={busy}>
          {verb}
        </button>
        {extra}
      </div>
    </form>
  );
}

interface FieldProps {
  label: string;
  name: string;
  initial?: string;
  hint?: string;
  placeholder?: string;
  required?: boolean;
  numeric?: boolean;
  secret?: boolean;
  multiline?: boolean;
  choices?: Record<string, string>;
}

export function Field({
  label,
  name,
  initial = "",
  hint,
  placeholder,
  required,
  numeric,
  secret,
  multiline,
  choices,
}: FieldProps) {
  const id = useId();
  const common = { id, name, required, "aria-describedby": hint && `${id}-hint` };
  const typed = { ...common, defaultValue: initial, placeholder, autocapitalize: "off", spellcheck: false } as const;
  // Set once: a poll that redraws the page must not undo a choice.
  const select = useRef<HTMLSelectElement>(null);
  useLayoutEffect(() => {
    if (select.current && choices && initial in choices) select.current.value = initial;
  }, []);
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {choices ? (
        <select {...common} ref={select}>
          {Object.entries(choices).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      ) : multiline ? (
        <textarea {...typed} rows={2} />
      ) : secret ? (
        <input {...typed} type="password" autocomplete="current-password" />
      ) : (
        <input {...typed} inputMode={numeric ? "decimal" : "text"} autocomplete="off" />
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface DialogButtonProps extends Omit<FormProps, "onCancel"> {
  label: string;
  title: string;
  primary?: boolean;
}

// A button that opens a form over the page. The browser holds the focus inside it, and gives it back afterwards.
export function DialogButton({ label, title, primary, onSubmit, ...form }: DialogButtonProps) {
  const [open, setOpen] = useState(false);
  const dialog = useRef<HTMLDialogElement>(null);
  const close = () => dialog.current?.close();
  useLayoutEffect(() => dialog.current?.showModal(), [open]);
  return (
    <>
      <button type="button" class={primary ? "primary" : ""} onClick={() => setOpen(true)}>
        {label}
      </button>
      {open && (
        <dialog ref={dialog} aria-label={title} onClose={() => setOpen(false)}>
          <h2>{title}</h2>
          <Form {...form} onSubmit={(values) => onSubmit(values).then(close)} onCancel={close} />
        </dialog>
      )}
    </>
  );
}

interface ChoiceProps<Value> {
  label: string;
  choices: Record<string, string>;
  value: Value;
  onChange: (value: Value) => void;
}

export function Choice({ label, choices, value, onChange }: ChoiceProps<string>) {
  return (
    <div class="choice" role="group" aria-label={label}>
      {Object.entries(choices).map(([each, text]) => (
        <button key={each} type="button" aria-pressed={each === value} onClick={() => onChange(each)}>
          {text}
        </button>
      ))}
    </div>
  );
}

const typingPauseMillis = 200;

export function Search({ label, value, onChange }: Omit<ChoiceProps<string>, "choices">) {
  const timer = useRef<number | undefined>(undefined);
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (input.current && input.current !== document.activeElement) input.current.value = value;
  }, [value]);
  useLayoutEffect(() => () => clearTimeout(timer.current), []);

  function changeSoon() {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => onChange(input.current?.value ?? ""), typingPauseMillis);
  }

  return <input ref={input} type="search" aria-label={label} placeholder={label} onInput={changeSoon} />;
}

// A field for each of the server's attributes.
export function AttributeFields({ fields, values }: { fields: FormField[]; values: Values }) {
  return fields.map(({ name, label, placeholder, choices, text }) => (
    <Field key={name} {...{ name, label, placeholder, choices }} initial={values[name]} numeric={!text} />
  ));
}

import { createContext } from "preact";
import { useContext, useId, useLayoutEffect, useRef } from "preact/hooks";

import type { FormField } from "../api/model";
import { type Labelled, subjectOf } from "./mistakes";
import { revealed } from "./text";

export type Values = Record<string, string | undefined>;

// How a form reads one of its fields.
export interface Entry extends Labelled {
  read: () => { value: string; changed: boolean; mistake?: string };
  focus: () => void;
  settle: (saved?: string) => void; // If it still holds that, it follows `initial` again.
}

interface FormState {
  entries: Map<string, Entry>;
  mistakes: Values;
  forgive: (name: string) => void;
  block: (blocked: boolean) => void;
}

export const FormContext = createContext<FormState>({ entries: new Map(), mistakes: {}, forgive() {}, block() {} });

interface FieldProps extends Labelled {
  initial?: string; // The field follows it until the user changes the field.
  hint?: string;
  placeholder?: string;
  required?: boolean;
  numeric?: boolean;
  secret?: boolean;
  multiline?: boolean;
  rows?: number;
  exact?: boolean; // Keeps the spaces around a single line.
  choices?: Record<string, string>;
  onChange?: (value: string) => void;
}

type Control = HTMLInputElement & HTMLSelectElement & HTMLTextAreaElement;

function mistakeIn(value: string, field: FieldProps): string | undefined {
  if (!value) return field.required ? "This is needed." : undefined;
  if (field.numeric && !field.choices && !(Number(value) >= 0)) return `“${subjectOf(field)}” must be a number.`;
}

export function Field(props: FieldProps) {
  const { label, name, initial = "", hint, placeholder, required, numeric, secret, multiline, choices } = props;
  const id = useId();
  const form = useContext(FormContext);
  const control = useRef<Control>(null);
  const touched = useRef(false);

  useLayoutEffect(() => {
    if (touched.current) return;
    control.current!.value = !choices || initial in choices ? initial : (Object.keys(choices)[0] ?? "");
  }, [initial]);

  function read() {
    const typed = control.current!.value;
    const value = touched.current && !(props.exact || secret || multiline || choices) ? typed.trim() : typed;
    return { value, changed: touched.current && value !== initial, mistake: mistakeIn(value, props) };
  }

  function settle(saved?: string) {
    if (control.current && read().value === saved) touched.current = false;
  }

  function focus() {
    control.current!.closest("details")?.setAttribute("open", "");
    control.current!.focus();
  }

  useLayoutEffect(() => {
    form.entries.set(name, {
      name,
      label,
      parameters: props.parameters,
      read,
      focus,
      settle,
    });
    return () => void form.entries.delete(name);
  });

  function onInput() {
    touched.current = true;
    form.forgive(name);
    props.onChange?.(read().value);
  }

  const mistake = form.mistakes[name];
  const notes = [mistake && `${id}-mistake`, hint && `${id}-hint`].filter(Boolean).join(" ") || undefined;
  const common = { id, name, required, onInput, ref: control, "aria-invalid": !!mistake, "aria-describedby": notes };
  const typed = { ...common, placeholder, autocapitalize: "off", spellcheck: false } as const;
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {choices ? (
        <select {...common}>
          {Object.entries(choices).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      ) : multiline ? (
        <textarea {...typed} rows={props.rows ?? 2} />
      ) : secret ? (
        <input {...typed} type="password" autocomplete="current-password" />
      ) : (
        <input {...typed} inputMode={numeric ? "decimal" : "text"} autocomplete="off" />
      )}
      {mistake && (
        <small id={`${id}-mistake`} class="mistake" role="alert">
          {revealed(mistake)}
        </small>
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

// A field for each of the server's attributes.
export function AttributeFields({ fields, values }: { fields: FormField[]; values: Values }) {
  return fields.map(({ name, label, placeholder, choices, text }) => (
    <Field key={name} {...{ name, label, placeholder, choices }} initial={values[name]} numeric={!text} />
  ));
}

import type { ComponentChildren } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";

import { address } from "../location";
import { type Entry, FormContext, type Values } from "./field";
import { explain, FieldError } from "./mistakes";
import { announce, Problem } from "./notices";
import { Outage } from "./outage";
import { revealed } from "./text";

export { AttributeFields, Field, type Values } from "./field";
export { FieldError } from "./mistakes";

interface Question {
  title: string;
  verb: string;
  children: ComponentChildren;
}

// Asks before a destructive step. Unless the user agrees, it ends the action, and the form stays as it was.
export type Ask = (question: Question) => Promise<void>;

class Declined extends Error {}

interface FormProps {
  verb: string;
  onSubmit: (values: Values, changed: Values, ask: Ask) => Promise<void>; // An edit sends only what is `changed`.
  onCancel?: () => void;
  destructive?: boolean;
  extra?: ComponentChildren;
  children?: ComponentChildren;
}

function readFields(event: SubmitEvent, entries: Iterable<Entry>) {
  const values = Object.fromEntries(new FormData(event.target as HTMLFormElement, event.submitter)) as Values;
  const [changed, mistakes]: [Values, Values] = [{}, {}];
  for (const { name, read } of entries) {
    const field = read();
    values[name] = field.value;
    if (field.changed) changed[name] = field.value;
    if (field.mistake) mistakes[name] = field.mistake;
  }
  return { values, changed, mistakes };
}

// The server checks the values. Its refusal shows beside the field at fault, and what was typed stays. A request cannot
// be called back, so the form cannot be cancelled while one is under way. If it is left even so, a toast tells the rest.
export function Form({ verb, onSubmit, onCancel, destructive, extra, children }: FormProps) {
  const [entries] = useState(new Map<string, Entry>());
  const [mistakes, setMistakes] = useState<Values>({});
  const [error, setError] = useState<Error>();
  const [phase, setPhase] = useState<"idle" | "busy" | "insisting">("idle");
  const [blocked, block] = useState(false);
  const [question, setQuestion] = useState<Question & { agree: () => void }>();
  const life = useRef({ busy: false, left: false, decline: () => {} }).current;

  useLayoutEffect(
    () => () => {
      life.left = true;
      life.decline();
      // An action that succeeds may remove its form just before it ends.
      setTimeout(() => life.busy && announce(`“${verb}” is still under way`));
    },
    [],
  );

  function blame(found: Values) {
    setMistakes(found);
    entries.get(Object.keys(found)[0] ?? "")?.focus();
  }

  const ask: Ask = (asked) =>
    new Promise((agree, reject) => {
      life.decline = () => reject(new Declined());
      if (life.left) life.decline();
      else setQuestion({ ...asked, agree });
    });

  function dismissQuestion() {
    life.decline();
    setQuestion(undefined);
  }

  function fail(failure: Error) {
    const told = explain(failure, [...entries.values()]);
    if (life.left) announce(`“${verb}” ${failure instanceof Declined ? "was cancelled" : `failed. ${told.message}`}`);
    else if (told instanceof FieldError) blame({ [told.field]: told.message });
    else if (!(failure instanceof Declined)) setError(told);
  }

  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (life.busy || blocked) return;
    const fields = readFields(event, entries.values());
    const checked = !event.submitter?.hasAttribute("formnovalidate");
    setError(undefined);
    blame(checked ? fields.mistakes : {});
    if (checked && (Object.keys(fields.mistakes).length || !(event.target as HTMLFormElement).reportValidity())) return;
    life.busy = true;
    setPhase("busy");
    onSubmit(fields.values, fields.changed, ask)
      .then(() => entries.forEach(({ name, settle }) => settle(fields.values[name])), fail)
      .finally(() => {
        life.busy = false;
        setPhase("idle");
      });
  }

  const cancel = () => (life.busy ? setPhase("insisting") : onCancel?.());

  function cancelOnEscape(event: KeyboardEvent) {
    if (event.key !== "Escape" || event.isComposing || !onCancel) return;
    event.preventDefault();
    event.stopPropagation();
    cancel();
  }

  const forgive = (name: string) => mistakes[name] && setMistakes({ ...mistakes, [name]: undefined });
  return (
    <>
      <form onSubmit={submit} onKeyDown={cancelOnEscape} noValidate data-busy={phase !== "idle"}>
        <FormContext.Provider value={{ entries, mistakes, forgive, block }}>{children}</FormContext.Provider>
        <Problem error={error} />
        {phase === "insisting" && (
          <p class="problem warning" role="alert">
            This is under way, and closing would not undo it. Waiting for it to end…
          </p>
        )}
        <div class="actions">
          {onCancel && (
            <button type="button" onClick={cancel}>
              Cancel
            </button>
          )}
          <button class={destructive ? "destructive" : "primary"} aria-disabled={phase !== "idle" || blocked}>
            {verb}
          </button>
          {extra}
        </div>
      </form>
      {question && (
        <Dialog
          {...question}
          onSubmit={() => Promise.resolve(question.agree())}
          onClose={dismissQuestion}
          destructive
        />
      )}
    </>
  );
}

// Stands in for what the user must see first. Its form cannot be submitted meanwhile.
export function Pending({ children }: { children: ComponentChildren }) {
  const { block } = useContext(FormContext);
  useLayoutEffect(() => {
    block(true);
    return () => block(false);
  }, []);
  return <p class="muted">{children}</p>;
}

interface DialogProps extends Omit<FormProps, "onCancel"> {
  title: string;
  onClose: () => void;
}

// A form over the page. The browser holds the focus inside it, and gives it back afterwards.
export function Dialog({ title, onClose, onSubmit, ...form }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const close = () => dialog.current?.close();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  // Another address may mean another target, which the user has not agreed to.
  const [openedAt] = useState(address.value);
  const moved = address.use() !== openedAt;
  useLayoutEffect(() => (moved ? close() : undefined), [moved]);

  // For an Escape that the form does not get, as when the focus is on no control.
  function keepIfBusy(event: Event) {
    if (dialog.current?.querySelector("form[data-busy=true]")) event.preventDefault();
  }

  return (
    <dialog ref={dialog} aria-label={title} onCancel={keepIfBusy} onClose={onClose}>
      <h2>{revealed(title)}</h2>
      <Outage />
      <Form {...form} onSubmit={(...given) => onSubmit(...given).then(close)} onCancel={close} />
    </dialog>
  );
}

interface DialogButtonProps extends Omit<DialogProps, "onClose"> {
  label: string;
  primary?: boolean;
}

// Its children exist only while the dialog is open, so they may poll.
export function DialogButton({ label, primary, ...dialog }: DialogButtonProps) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" class={primary ? "primary" : ""} onClick={() => setOpen(true)}>
        {label}
      </button>
      {open && <Dialog {...dialog} onClose={() => setOpen(false)} />}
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
  const typed = () => input.current?.value.trim() ?? "";
  useLayoutEffect(() => {
    if (typed() === value) return;
    clearTimeout(timer.current);
    input.current!.value = value;
  }, [value]);
  useLayoutEffect(() => () => clearTimeout(timer.current), []);

  function changeSoon() {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => onChange(typed()), typingPauseMillis);
  }

  return <input ref={input} type="search" aria-label={label} placeholder={label} onInput={changeSoon} />;
}

// The forms that change a rule: below its row, and in the dialog that adds one.

import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { change, get, route } from "../api/client";
import { ruleAttributes } from "../api/model";
import { isPaused, nameOf, patchFor, type Standing, standingOf } from "../api/rule-tree";
import type { Attributes, Queue, Rule, Selector } from "../api/types";
import { address } from "../location";
import { AttributeFields, DialogButton, Field, Form, type Values } from "../ui/forms";
import { announce } from "../ui/notices";
import { revealed } from "../ui/text";

export interface Rulebook {
  queue: Queue;
  rules: Rule[];
  refresh: () => void;
}

const removal = Object.fromEntries(ruleAttributes.map(({ name }) => [name, ""]));

function outcomeOf(name: string, saved: Rule, { inherited, pausedBranch }: Standing): string {
  const isSet = Object.keys(saved.attributes).length > 0;
  const fallback = inherited ? `, so ${nameOf(inherited)} binds it` : "";
  const outcome = isSet ? `Saved the rule on ${name}` : `${name} has no rule of its own${fallback}`;
  return pausedBranch && !isPaused(saved) ? `${outcome}. It stays paused by the branch ${pausedBranch}` : outcome;
}

// The rules are read again first, since someone else may have changed them meanwhile.
async function saveRule(queue: Queue, selector: Selector, patchOf: (standing: Standing) => Attributes) {
  const path = ["queues", queue.name, "rules"];
  const { rules } = await get<{ rules: Rule[] }>(route(path));
  const standing = standingOf(rules, selector, queue.channelSeparator);
  const saved = (await change("PATCH", route(path, { ...selector }), patchOf(standing))) as Rule;
  announce(outcomeOf(nameOf(selector), saved, standing));
}

function RuleFields({ standing: { own, inherited, pausedBranch } }: { standing: Standing }) {
  const attributes = (own ?? inherited)?.attributes ?? {};
  return (
    <>
      {!own && inherited && (
        <p class="muted">{revealed(`It starts from the rule on ${nameOf(inherited)}, and replaces it here.`)}</p>
      )}
      <div class="fields compact">
        <AttributeFields
          fields={ruleAttributes}
          values={{ ...attributes, Paused: attributes.Paused === "true" ? "true" : "" }}
        />
      </div>
      {pausedBranch && (
        <p class="problem warning">
          {revealed(`The branch ${pausedBranch} is paused, so nothing here is delivered, whatever this rule says.`)}
        </p>
      )}
    </>
  );
}

// The key of the row whose editor is open. Another view may not have that row, so the editor closes.
export function useEditing() {
  const [editing, setEditing] = useState<string>();
  useLayoutEffect(() => setEditing(undefined), [address.use()]);
  return [editing, setEditing] as const;
}

interface RuleButtonProps {
  name: string;
  isSet: boolean;
  open: boolean;
  onToggle: (editing: string | undefined) => void;
}

export function RuleButton({ name, isSet, open, onToggle }: RuleButtonProps) {
  const verb = isSet ? "Edit" : "Set";
  return (
    <button
      class="small"
      aria-label={`${verb} rule on ${name}`}
      aria-expanded={open}
      onClick={() => onToggle(open ? undefined : name)}
    >
      {verb}
    </button>
  );
}

interface RuleEditorProps {
  book: Rulebook;
  selector: Selector;
  span: number;
  onClose: () => void;
}

// A row that opens below the one with its button.
export function RuleEditor({ book: { queue, rules, refresh }, selector, span, onClose }: RuleEditorProps) {
  const row = useRef<HTMLTableRowElement>(null);
  const standing = standingOf(rules, selector, queue.channelSeparator);
  useLayoutEffect(() => {
    row.current?.querySelector("input")?.focus();
    refresh();
  }, []);

  function close() {
    row.current?.previousElementSibling?.querySelector<HTMLElement>("td button")?.focus();
    onClose();
  }

  async function save({ remove }: Values, changed: Values) {
    await saveRule(queue, selector, (now) => (remove ? removal : patchFor(now, changed, !standing.own)));
    close();
    refresh();
  }

  const remover = (
    <button class="apart" name="remove" value="yes" formNoValidate>
      Remove rule
    </button>
  );
  return (
    <tr class="editor" ref={row}>
      <td colSpan={span}>
        <Form verb="Save rule" onSubmit={save} onCancel={close} extra={standing.own && remover}>
          <RuleFields standing={standing} />
        </Form>
      </td>
    </tr>
  );
}

const selectorOf = (text: string): Selector => (text.endsWith("*") ? { prefix: text } : { channel: text });

function selectorHint(separator: string | undefined) {
  if (!separator) return "A prefix ends in *, and limits each channel that it matches.";
  return `free${separator} limits that branch as a whole, and free${separator}* each of its children.`;
}

// The fields follow the selector as it is typed, to show the rule that it has or inherits.
function NewRuleFields({ book: { queue, rules, refresh } }: { book: Rulebook }) {
  const [text, setText] = useState("");
  const standing = text ? standingOf(rules, selectorOf(text), queue.channelSeparator) : {};
  useLayoutEffect(refresh, []);
  return (
    <>
      <Field
        name="selector"
        parameters={["channel", "prefix"]}
        label="Channel or prefix"
        hint={selectorHint(queue.channelSeparator)}
        onChange={setText}
        required
      />
      {standing.own && <p class="problem warning">{revealed(text)} has a rule already. You are editing it.</p>}
      <RuleFields standing={standing} />
    </>
  );
}

export function AddRule({ book }: { book: Rulebook }) {
  async function add({ selector = "" }: Values, changed: Values) {
    delete changed.selector;
    await saveRule(book.queue, selectorOf(selector), (now) => patchFor(now, changed, false));
    book.refresh();
  }

  return (
    <DialogButton label="Add rule" title="Add a rule" verb="Save rule" onSubmit={add}>
      <NewRuleFields book={book} />
    </DialogButton>
  );
}

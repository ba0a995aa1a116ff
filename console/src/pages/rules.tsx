import { Fragment } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { change, route } from "../api/client";
import { ruleAttributes } from "../api/model";
import type { Attributes, QueueInFull, Rule, Selector } from "../api/types";
import { size } from "../format";
import { AttributeFields, DialogButton, Field, Form, Search, type Values } from "../ui/forms";
import { announce, Empty } from "../ui/notices";
import { Table } from "../ui/table";

const rulesShown = 50;

const nameOf = (selector: Selector) => selector.channel ?? selector.prefix ?? "";

// Every attribute is sent, so that one left empty is unset.
async function saveRule(queue: string, selector: Selector, values: Values) {
  const attributes = Object.fromEntries(ruleAttributes.map(({ name }) => [name, values[name]?.trim() ?? ""]));
  await change("PATCH", route(["queues", queue, "rules"], { ...selector }), attributes);
  announce(
    Object.values(attributes).some(Boolean)
      ? `Saved the rule on ${nameOf(selector)}`
      : `${nameOf(selector)} has no rule of its own`,
  );
}

function RuleFields({ attributes = {} }: { attributes?: Attributes }) {
  return (
    <div class="fields compact">
      <AttributeFields fields={ruleAttributes} values={attributes} />
    </div>
  );
}

export function RuleSummary({ rule: { attributes, prefix }, inherited }: { rule: Rule; inherited?: boolean }) {
  const texts = ruleAttributes.flatMap(({ name, summary }) => {
    const value = attributes[name];
    return value && summary ? [summary.replace("{}", value).replace("{size}", size(Number(value)))] : [];
  });
  const paused = attributes.Paused === "true";
  return (
    <bdi class={`badge ${paused ? "warning" : "accent"}`}>
      {[...(paused ? ["paused"] : []), ...texts].join(", ") || "no limits"}
      {inherited && ` (${prefix})`}
    </bdi>
  );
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
  queue: string;
  selector: Selector;
  rule: Rule | undefined; // A channel's own rule replaces its prefix's whole, so it starts as a copy of that.
  span: number;
  onSaved: () => void;
  onClose: () => void;
}

// A row that opens below the one with its button.
export function RuleEditor({ queue, selector, rule, span, onSaved, onClose }: RuleEditorProps) {
  const row = useRef<HTMLTableRowElement>(null);
  const [attributes] = useState(rule?.attributes);
  useLayoutEffect(() => row.current?.querySelector("input")?.focus(), []);

  function close() {
    row.current?.previousElementSibling?.querySelector<HTMLElement>("td button")?.focus();
    onClose();
  }

  async function save(values: Values) {
    await saveRule(queue, selector, values.remove ? {} : values);
    close();
    onSaved();
  }

  const own = rule && rule.prefix === selector.prefix;
  return (
    <tr class="editor" ref={row} onKeyDown={(event) => event.key === "Escape" && close()}>
      <td colSpan={span}>
        <Form
          verb="Save rule"
          onSubmit={save}
          onCancel={close}
          extra={
            own && (
              <button class="apart" name="remove" value="yes">
                Remove rule
              </button>
            )
          }
        >
          <RuleFields attributes={attributes} />
        </Form>
      </td>
    </tr>
  );
}

function selectorHint(separator: string | undefined) {
  if (!separator) return "A prefix ends in *, and limits each channel that it matches.";
  return `free${separator} limits that branch as a whole, and free${separator}* each of its children.`;
}

export function Rules({ queue, rules, onSaved }: { queue: QueueInFull; rules: Rule[]; onSaved: () => void }) {
  const [editing, setEditing] = useState<string>();
  const [search, setSearch] = useState("");
  const matching = rules.filter((rule) => nameOf(rule).includes(search));

  async function add({ selector = "", ...values }: Values) {
    await saveRule(queue.name, selector.endsWith("*") ? { prefix: selector } : { channel: selector }, values);
    onSaved();
  }

  function row(rule: Rule) {
    const { channel, prefix } = rule;
    const key = JSON.stringify([channel, prefix]);
    return (
      <Fragment key={key}>
        <tr>
          <th scope="row">
            <bdi>{nameOf(rule)}</bdi>
          </th>
          <td>
            <RuleSummary rule={rule} />
          </td>
          <td class="number">
            {queue.may.manage && (
              <RuleButton
                name={nameOf(rule)}
                isSet
                open={editing === key}
                onToggle={(name) => setEditing(name && key)}
              />
            )}
          </td>
        </tr>
        {editing === key && (
          <RuleEditor
            queue={queue.name}
            selector={{ channel, prefix }}
            rule={rule}
            span={3}
            onSaved={onSaved}
            onClose={() => setEditing(undefined)}
          />
        )}
      </Fragment>
    );
  }

  return (
    <section class="card">
      <div class="toolbar">
        <h2>Rules</h2>
        {(rules.length > rulesShown || search) && <Search label="Find a rule" value={search} onChange={setSearch} />}
        {queue.may.manage && (
          <DialogButton label="Add rule" title="Add a rule" verb="Save rule" onSubmit={add}>
            <Field name="selector" label="Channel or prefix" hint={selectorHint(queue.channelSeparator)} required />
            <RuleFields />
          </DialogButton>
        )}
      </div>
      {matching.length ? (
        <Table label="Rules" columns={[["Applies to"], ["Limits"], ["Rule", "number"]]}>
          {matching.slice(0, rulesShown).map(row)}
        </Table>
      ) : (
        <Empty title="No rules">A rule caps, weights or pauses a channel, or every channel with a prefix.</Empty>
      )}
      {matching.length > rulesShown && (
        <p class="pager">
          The first {rulesShown} of {matching.length}
        </p>
      )}
    </section>
  );
}

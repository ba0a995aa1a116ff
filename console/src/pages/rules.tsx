import { Fragment } from "preact";

import { ruleAttributes } from "../api/model";
import { isPaused, nameOf } from "../api/rule-tree";
import type { Rule } from "../api/types";
import { size } from "../format";
import { useParameter } from "../location";
import { Search } from "../ui/forms";
import { ChannelName } from "../ui/labels";
import { Empty } from "../ui/notices";
import { useSteadyRows } from "../ui/steady";
import { Table } from "../ui/table";
import { revealed } from "../ui/text";
import { AddRule, type Rulebook, RuleButton, RuleEditor, useEditing } from "./rule-editor";

const rulesShown = 50;

const keyOf = ({ channel, prefix }: Rule) => JSON.stringify([channel, prefix]);

export function RuleSummary({ rule, inherited }: { rule: Rule; inherited?: boolean }) {
  const texts = ruleAttributes.flatMap(({ name, summary }) => {
    const value = rule.attributes[name];
    return value && summary ? [summary.replace("{}", value).replace("{size}", size(Number(value)))] : [];
  });
  const paused = isPaused(rule);
  return (
    <bdi class={`badge ${paused ? "warning" : "accent"}`}>
      {[...(paused ? ["paused"] : []), ...texts].join(", ") || "no limits"}
      {inherited && revealed(` (${rule.prefix})`)}
    </bdi>
  );
}

export function Rules({ book, editable }: { book: Rulebook; editable: boolean }) {
  const { rules } = book;
  const [editing, setEditing] = useEditing();
  const [search, setSearch] = useParameter("rule");
  const matching = rules.filter((rule) => nameOf(rule).toLowerCase().includes(search.toLowerCase()));
  const rows = useSteadyRows(matching.slice(0, rulesShown), keyOf, search, editing !== undefined);

  function draw({ row: rule, key, gone }: (typeof rows)[number]) {
    const { channel, prefix } = rule;
    return (
      <Fragment key={key}>
        <tr class={gone ? "gone" : ""}>
          <th scope="row">
            <ChannelName channel={nameOf(rule)} />
          </th>
          <td>
            <RuleSummary rule={rule} />
          </td>
          <td class="number">
            {editable && (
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
          <RuleEditor book={book} selector={{ channel, prefix }} span={3} onClose={() => setEditing(undefined)} />
        )}
      </Fragment>
    );
  }

  function listing() {
    if (rows.length) {
      return (
        <Table label="Rules" columns={[["Applies to"], ["Limits"], ["Rule", "number"]]}>
          {rows.map(draw)}
        </Table>
      );
    }
    if (search) return <Empty title="No rule matches" />;
    return <Empty title="No rules">A rule caps, weights or pauses a channel, or every channel with a prefix.</Empty>;
  }

  return (
    <section class="card">
      <div class="toolbar">
        <h2>Rules</h2>
        {(rules.length > 1 || search) && <Search label="Find a rule" value={search} onChange={setSearch} />}
        {editable && <AddRule book={book} />}
      </div>
      {listing()}
      {matching.length > rulesShown && (
        <p class="pager">
          The first {rulesShown} of {matching.length}
        </p>
      )}
    </section>
  );
}

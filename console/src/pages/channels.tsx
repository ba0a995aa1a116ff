import { Fragment } from "preact";
import { useRef, useState } from "preact/hooks";

import { route } from "../api/client";
import { usePoll } from "../api/poll";
import type { Channel, QueueInFull, Rule } from "../api/types";
import { age, count } from "../format";
import { queueLink } from "../location";
import { Choice, Search } from "../ui/forms";
import { ChannelName } from "../ui/labels";
import { Empty, Problem, Waiting } from "../ui/notices";
import { Table } from "../ui/table";
import { RuleButton, RuleEditor, Rules, RuleSummary } from "./rules";

const channelsShown = 20;
const orders = { backlog: "Backlog", age: "Wait", share: "Consumers' time" };

function Share({ fraction }: { fraction: number }) {
  return (
    <span class="share">
      <span class="bar wide">
        <span style={{ width: `${100 * fraction}%` }} />
      </span>
      <span>{Math.round(100 * fraction)}%</span>
    </span>
  );
}

export function Channels({ queue }: { queue: QueueInFull }) {
  const [order, setOrder] = useState("backlog");
  const [prefix, setPrefix] = useState("");
  const query = { order, limit: channelsShown, prefix: prefix && `${prefix}*` };
  const ranking = usePoll<{ total: number; channels: Channel[] }>(route(["queues", queue.name, "channels"], query));
  const rules = usePoll<{ rules: Rule[] }>(route(["queues", queue.name, "rules"]), { everyMillis: 10_000 });

  // The ranking holds still under an open editor.
  const [editing, setEditing] = useState<string>();
  const shown = useRef(ranking.data);
  if (editing === undefined) shown.current = ranking.data;

  function onSaved() {
    ranking.refresh();
    rules.refresh();
  }

  // A phone has room for one figure beside the backlog: the one that ranks.
  const waitClass = order === "share" ? "number wide" : "number";
  const shareClass = order === "share" ? "number" : "number wide";
  const columns: [string, string?][] = [
    ["Channel"],
    ["Ready", "number"],
    ["In flight", "number wide"],
    ["Wait", waitClass],
    ["Consumers' time", shareClass],
    ["Per job", "number wide"],
    ["Rule", "number"],
  ];

  function row({ channel, rule, ...figures }: Channel) {
    const link = channel && queue.may.receive;
    return (
      <Fragment key={channel}>
        <tr>
          <th scope="row">
            {link ? (
              <a href={queueLink(queue.name, "messages", channel)}>
                <bdi>{channel}</bdi>
              </a>
            ) : (
              <ChannelName channel={channel} />
            )}{" "}
            {rule && <RuleSummary rule={rule} inherited={!!rule.prefix} />}
          </th>
          <td class="number">{count(figures.ready)}</td>
          <td class="number wide">{count(figures.inFlight)}</td>
          <td class={waitClass}>{age(figures.oldestAgeMillis)}</td>
          <td class={shareClass}>
            <Share fraction={figures.consumerShare} />
          </td>
          <td class="number wide">{age(figures.processingMillis)}</td>
          <td class="number">
            {channel && queue.may.manage && (
              <RuleButton name={channel} isSet={!!rule?.channel} open={editing === channel} onToggle={setEditing} />
            )}
          </td>
        </tr>
        {editing === channel && (
          <RuleEditor
            queue={queue.name}
            selector={{ channel }}
            rule={rule}
            span={columns.length}
            onSaved={onSaved}
            onClose={() => setEditing(undefined)}
          />
        )}
      </Fragment>
    );
  }

  function listing() {
    if (!shown.current) return <Waiting error={ranking.error} />;
    const { channels } = shown.current;
    if (channels.length)
      return (
        <Table label="Channels" columns={columns} stale={ranking.stale}>
          {channels.map(row)}
        </Table>
      );
    if (prefix) return <Empty title="No channel matches" />;
    return <Empty title="No channels">A channel appears with its first message, and vanishes with its last.</Empty>;
  }

  function changeView(set: (value: string) => void) {
    return (value: string) => {
      setEditing(undefined);
      set(value);
    };
  }

  return (
    <>
      <section class="card">
        <div class="toolbar">
          <h2>Channels {ranking.data && <small>{count(ranking.data.total)}</small>}</h2>
          <Search label="Ids that start with" value={prefix} onChange={changeView(setPrefix)} />
          <Choice label="Rank by" choices={orders} value={order} onChange={changeView(setOrder)} />
        </div>
        <Problem error={ranking.error} />
        {listing()}
        {shown.current?.channels.length === channelsShown && <p class="pager">The highest {channelsShown}</p>}
      </section>
      {rules.data && <Rules queue={queue} rules={rules.data.rules} onSaved={onSaved} />}
    </>
  );
}

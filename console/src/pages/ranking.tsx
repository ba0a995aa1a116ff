// The rows of a ranking of channels. A branch's row opens to the ranking of its children.

import { Fragment } from "preact";
import { useRef, useState } from "preact/hooks";

import { route } from "../api/client";
import { usePoll } from "../api/poll";
import { isWithin } from "../api/selectors";
import type { Channel, QueueInFull, Selector } from "../api/types";
import { age, count } from "../format";
import { queueLink } from "../location";
import { ChannelName } from "../ui/labels";
import { Problem } from "../ui/notices";
import { RuleButton, RuleEditor, RuleSummary } from "./rules";

export const rowsShown = 20;

// What every level of the table shares.
export interface View {
  queue: QueueInFull;
  order: string;
  editing: string | undefined; // The key of the row whose rule is open.
  setEditing: (key: string | undefined) => void;
  onSaved: () => void;
}

// A phone has room for one figure beside the backlog: the one that ranks.
const waitClass = (order: string) => (order === "share" ? "number wide" : "number");
const shareClass = (order: string) => (order === "share" ? "number" : "number wide");

export const columnsFor = (order: string): [string, string?][] => [
  ["Channel"],
  ["Ready", "number"],
  ["In flight", "number wide"],
  ["Wait", waitClass(order)],
  ["Consumers' time", shareClass(order)],
  ["Per job", "number wide"],
  ["Rule", "number"],
];

// Only channels have a wait, so that ranking has no branches. A ranking holds still under an open editor.
export function useRanking({ queue, order, editing }: Omit<View, "setEditing" | "onSaved">, selector: Selector) {
  const query = { order, limit: rowsShown, branches: order === "age" ? "" : "true", ...selector };
  const ranking = usePoll<{ total: number; channels: Channel[] }>(route(["queues", queue.name, "channels"], query));
  const shown = useRef(ranking.data);
  if (editing === undefined) shown.current = ranking.data;
  return { ...ranking, channels: shown.current?.channels };
}

const keyOf = ({ channel, branchChannels }: Channel) => JSON.stringify([channel, branchChannels !== undefined]);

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

function ChannelLink({ queue, channel }: { queue: QueueInFull; channel: string }) {
  const readable = queue.may.receive && isWithin(queue.limitedTo?.receive, channel);
  if (!channel || !readable) return <ChannelName channel={channel} />;
  return (
    <a href={queueLink(queue.name, "messages", channel)}>
      <bdi>{channel}</bdi>
    </a>
  );
}

function Children({ view, branch, depth }: { view: View; branch: string; depth: number }) {
  const { channels = [], error, refresh } = useRanking(view, { prefix: `${branch}*` });
  function onSaved() {
    refresh();
    view.onSaved();
  }
  return (
    <>
      <Rows view={{ ...view, onSaved }} channels={channels} parent={branch} depth={depth} />
      {(error ?? channels.length === rowsShown) && (
        <tr>
          <td class="muted indented" style={{ "--depth": depth }} colSpan={columnsFor(view.order).length}>
            {error ? <Problem error={error} /> : `The highest ${rowsShown}`}
          </td>
        </tr>
      )}
    </>
  );
}

interface RowsProps {
  view: View;
  channels: Channel[];
  parent?: string;
  depth?: number;
}

export function Rows({ view, channels, parent = "", depth = 0 }: RowsProps) {
  const { queue, order, editing, setEditing } = view;
  const [opened, setOpened] = useState<string[]>([]);

  function toggle(key: string) {
    setEditing(undefined);
    setOpened(opened.includes(key) ? opened.filter((other) => other !== key) : [...opened, key]);
  }

  return channels.map((figures) => {
    const { channel, rule, branchChannels } = figures;
    const key = keyOf(figures);
    // A rule on the name of a branch binds the branch, and not a channel of that name.
    const takesRule = channel !== parent && queue.may.manage;
    return (
      <Fragment key={key}>
        <tr>
          <th scope="row" class="indented" style={{ "--depth": depth }}>
            {branchChannels === undefined ? (
              <ChannelLink queue={queue} channel={channel} />
            ) : (
              <>
                <button class="branch" aria-expanded={opened.includes(key)} onClick={() => toggle(key)}>
                  <bdi>{channel}</bdi>
                </button>{" "}
                <small title="Channels in this branch">({count(branchChannels)})</small>
              </>
            )}{" "}
            {rule && <RuleSummary rule={rule} inherited={!!rule.prefix} />}
          </th>
          <td class="number">{count(figures.ready)}</td>
          <td class="number wide">{count(figures.inFlight)}</td>
          <td class={waitClass(order)}>{branchChannels === undefined && age(figures.oldestAgeMillis)}</td>
          <td class={shareClass(order)}>
            <Share fraction={figures.consumerShare} />
          </td>
          <td class="number wide">{age(figures.processingMillis)}</td>
          <td class="number">
            {takesRule && (
              <RuleButton
                name={channel}
                isSet={!!rule?.channel}
                open={editing === key}
                onToggle={(name) => setEditing(name && key)}
              />
            )}
          </td>
        </tr>
        {editing === key && (
          <RuleEditor
            queue={queue.name}
            selector={{ channel }}
            rule={rule}
            span={columnsFor(order).length}
            onSaved={view.onSaved}
            onClose={() => setEditing(undefined)}
          />
        )}
        {opened.includes(key) && <Children view={view} branch={channel} depth={depth + 1} />}
      </Fragment>
    );
  });
}

// The rows of a ranking of channels. A branch's row opens to the ranking of its children.

import { Fragment } from "preact";

import { route } from "../api/client";
import { usePoll } from "../api/poll";
import { standingOf } from "../api/rule-tree";
import { isWithin } from "../api/selectors";
import type { Channel, QueueInFull, Selector } from "../api/types";
import { age, count } from "../format";
import { queueLink, useParameters } from "../location";
import { ChannelName } from "../ui/labels";
import { Problem } from "../ui/notices";
import { useSteadyRows } from "../ui/steady";
import { revealed } from "../ui/text";
import { type Rulebook, RuleButton, RuleEditor } from "./rule-editor";
import { RuleSummary } from "./rules";

export const rowsShown = 20;

// What every level of the table shares.
export interface View {
  queue: QueueInFull;
  order: string;
  editing: string | undefined; // The key of the row whose rule is open.
  setEditing: (key: string | undefined) => void;
  book: Rulebook;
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

const keyOf = ({ channel, branchChannels }: Channel) => JSON.stringify([channel, branchChannels !== undefined]);

// Only channels have a wait, so that ranking has no branches. A ranking holds still under an open editor too.
export function useRanking({ queue, order, editing }: Pick<View, "queue" | "order" | "editing">, selector: Selector) {
  const query = { order, limit: rowsShown, branches: order === "age" ? "" : "true", ...selector };
  const ranking = usePoll<{ total: number; channels: Channel[] }>(route(["queues", queue.name, "channels"], query));
  const rows = useSteadyRows(ranking.data?.channels ?? [], keyOf, ranking.target, editing !== undefined);
  return { ...ranking, rows };
}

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
      <ChannelName channel={channel} />
    </a>
  );
}

function Children({ view, branch, depth }: { view: View; branch: string; depth: number }) {
  const ranking = useRanking(view, { prefix: `${branch}*` });
  const { rows, error } = ranking;
  function refresh() {
    ranking.refresh();
    view.book.refresh();
  }
  return (
    <>
      <Rows view={{ ...view, book: { ...view.book, refresh } }} rows={rows} parent={branch} depth={depth} />
      {(error ?? rows.length === rowsShown) && (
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
  rows: ReturnType<typeof useRanking>["rows"];
  parent?: string;
  depth?: number;
}

export function Rows({ view, rows, parent = "", depth = 0 }: RowsProps) {
  const { queue, order, editing, setEditing, book } = view;
  const [opened, setOpened] = useParameters("open");

  function toggle(branch: string) {
    setOpened(opened.includes(branch) ? opened.filter((other) => other !== branch) : [...opened, branch]);
  }

  return rows.map(({ row: figures, key, gone }) => {
    const { channel, rule, branchChannels } = figures;
    const open = branchChannels !== undefined && opened.includes(channel);
    const { pausedBranch } = standingOf(book.rules, { channel }, queue.channelSeparator);
    // A rule on the name of a branch binds the branch, and not a channel of that name.
    const takesRule = channel !== parent && queue.may.manage;
    return (
      <Fragment key={key}>
        <tr class={gone ? "gone" : ""}>
          <th scope="row" class="indented" style={{ "--depth": depth }}>
            {branchChannels === undefined ? (
              <ChannelLink queue={queue} channel={channel} />
            ) : (
              <>
                <button class="branch" aria-expanded={open} onClick={() => toggle(channel)}>
                  <ChannelName channel={channel} />
                </button>{" "}
                <small title="Channels in this branch">({count(branchChannels)})</small>
              </>
            )}{" "}
            {rule && <RuleSummary rule={rule} inherited={!!rule.prefix} />}
            {pausedBranch && <bdi class="badge warning">paused by {revealed(pausedBranch)}</bdi>}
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
            book={book}
            selector={{ channel }}
            span={columnsFor(order).length}
            onClose={() => setEditing(undefined)}
          />
        )}
        {open && <Children view={view} branch={channel} depth={depth + 1} />}
      </Fragment>
    );
  });
}

import { route } from "../api/client";
import { usePoll } from "../api/poll";
import { count, counted, moment } from "../format";
import { queueLink } from "../location";
import { Empty, Problem, Waiting } from "../ui/notices";
import { useSteadyRows } from "../ui/steady";
import { Pager, usePages } from "../ui/table";
import { Exact } from "../ui/text";

interface Change {
  name: string;
  from?: string;
  to?: string;
}

interface Entry {
  at: number;
  action: string;
  api: string;
  key?: string;
  keyHidden?: boolean;
  address?: string;
  queue?: string;
  channel?: string;
  prefix?: string;
  group?: string;
  endpoint?: string;
  managedKey?: string;
  messageId?: string;
  newMessageId?: string;
  destination?: string;
  messages?: number;
  moreMessages?: boolean;
  changes?: Change[];
  changesOmitted?: number;
}

const pageSize = 50;
const pollMillis = 5000;
const inlineCharactersMax = 80;

// Each action's words, and the class of its badge.
const actions: Record<string, [string, string]> = {
  "create-queue": ["Created", "good"],
  "change-queue": ["Changed", "accent"],
  "delete-queue": ["Deleted", "bad"],
  "change-rule": ["Changed rule", "accent"],
  "create-group": ["Created group", "good"],
  "change-group": ["Changed group", "accent"],
  "delete-group": ["Deleted group", "bad"],
  "create-topic": ["Created topic", "good"],
  "change-topic": ["Changed topic", "accent"],
  "delete-topic": ["Deleted topic", "bad"],
  subscribe: ["Subscribed", "good"],
  "change-subscription": ["Changed subscription", "accent"],
  unsubscribe: ["Unsubscribed", "bad"],
  "create-key": ["Created key", "good"],
  "revoke-key": ["Revoked key", "bad"],
  purge: ["Purged", "bad"],
  redrive: ["Redrove", "warning"],
  "cancel-redrive": ["Stopped redrive", "warning"],
  remove: ["Removed", "bad"],
  release: ["Released", "warning"],
};
const apis: Record<string, string> = { sqs: "SQS", sns: "SNS", oci: "OCI", admin: "the admin API" };

function Value({ text }: { text: string | undefined }) {
  return text === undefined ? (
    <span class="muted">unset</span>
  ) : (
    <code>
      <bdi>
        <Exact text={text || '""'} />
      </bdi>
    </code>
  );
}

function ChangeLine({ change: { name, from, to }, created }: { change: Change; created: boolean }) {
  const values = (
    <>
      {!created && (
        <>
          <Value text={from} /> <span class="muted">→</span>{" "}
        </>
      )}
      <Value text={to} />
    </>
  );
  if ((from ?? "").length + (to ?? "").length <= inlineCharactersMax) {
    return (
      <li>
        <bdi>
          <Exact text={name} />
        </bdi>{" "}
        {values}
      </li>
    );
  }
  return (
    <li>
      <details>
        <summary>
          <bdi>
            <Exact text={name} />
          </bdi>
        </summary>
        {values}
      </details>
    </li>
  );
}

function Target({ entry }: { entry: Entry }) {
  const { action, queue, group, managedKey, messages, messageId, destination, newMessageId } = entry;
  const channels = entry.channel ?? entry.prefix;
  const facts: [string, string | undefined][] = [
    [entry.prefix ? "channels" : "channel", channels],
    ["named", group],
    ["endpoint", entry.endpoint],
    ["message", messageId],
    ["to", destination],
    ["as", newMessageId],
  ];
  return (
    <>
      <strong>
        {queue && !/^(delete-|unsubscribe)/.test(action) ? (
          <a href={queueLink(queue)}>{queue}</a>
        ) : (
          (queue ?? managedKey)
        )}
      </strong>
      {facts.map(
        ([label, text]) =>
          text && (
            <span key={label}>
              {" "}
              <span class="muted">{label}</span>{" "}
              <bdi>
                <Exact text={text} />
              </bdi>
            </span>
          ),
      )}
      {messages && !messageId && (
        <span class="muted">{` · ${entry.moreMessages ? "over " : ""}${counted(messages, "message")}`}</span>
      )}
    </>
  );
}

function actorOf({ api, key, keyHidden, address }: Entry): string {
  if (api === "config") return "From the config file";
  const who = key ?? (keyHidden ? "another key" : "an unsigned request");
  return `By ${who}${address ? ` at ${address}` : ""}, through ${apis[api] ?? api}`;
}

function EntryItem({ entry }: { entry: Entry }) {
  const [words, tint] = actions[entry.action] ?? [entry.action, ""];
  return (
    <li class="audit-entry">
      <time class="muted" dateTime={new Date(entry.at).toISOString()}>
        {moment(entry.at)}
      </time>
      <div>
        <p>
          <span class={`badge ${tint}`}>{words}</span> <Target entry={entry} />
        </p>
        {entry.changes && (
          <ul>
            {entry.changes.map((change) => (
              <ChangeLine key={change.name} change={change} created={/^(create-|subscribe)/.test(entry.action)} />
            ))}
            {entry.changesOmitted && <li class="muted">and {count(entry.changesOmitted)} more</li>}
          </ul>
        )}
      </div>
      <p class="muted">{actorOf(entry)}</p>
    </li>
  );
}

// Of one queue, or of all that the key may see.
export function AuditTrail({ queue = "" }: { queue?: string }) {
  const pages = usePages(queue);
  const target = route(["audit"], { queue, limit: pageSize, after: pages.after });
  const { data, error, stale } = usePoll<{ entries: Entry[]; next?: string }>(target, { everyMillis: pollMillis });
  // Entries have no id, and an opened value must stay with its own as new ones arrive.
  const seen = new Map<string, number>();
  function keyOf({ at, action, queue }: Entry) {
    const name = `${at} ${action} ${queue}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return `${name} ${seen.get(name)}`;
  }
  const rows = useSteadyRows(data?.entries ?? [], keyOf, stale ? "" : target);
  return (
    <>
      <Problem error={error} />
      {(data ?? !error) && (
        <section class="card">
          {!data && <Waiting error={error} />}
          {data?.entries.length === 0 && (
            <Empty title="Nothing is recorded">Changes, purges, redrives and deletions of queues appear here.</Empty>
          )}
          <ol class="audit steady" aria-label="Audit trail" aria-busy={stale}>
            {rows.map(({ row, key }) => (
              <EntryItem key={key} entry={row} />
            ))}
          </ol>
          <Pager pages={pages} next={data?.next} />
        </section>
      )}
    </>
  );
}

export function AuditPage({ queue }: { queue: string }) {
  const find = (event: SubmitEvent) => {
    event.preventDefault();
    const name = (new FormData(event.currentTarget as HTMLFormElement).get("queue") as string).trim();
    location.hash = `#/audit${name && `/${name}`}`;
  };
  return (
    <>
      <div class="title">
        <h1>Audit trail</h1>
        <form class="actions" role="search" onSubmit={find}>
          <input
            key={queue}
            type="search"
            name="queue"
            aria-label="Queue"
            placeholder="Queue, even a deleted one"
            pattern="\s*@?[\w.:\-]*\s*"
            title="The whole name of a queue or a @topic"
            defaultValue={queue}
          />
          <button>Show</button>
        </form>
      </div>
      <AuditTrail queue={queue} />
    </>
  );
}

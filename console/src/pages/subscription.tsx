import { change, route } from "../api/client";
import { usePoll } from "../api/poll";
import { may } from "../api/rights";
import type { Deliveries, QueueInFull, Subscription } from "../api/types";
import { age, count, counted, moment } from "../format";
import { queueLink } from "../location";
import { Facts } from "../ui/facts";
import { DialogButton } from "../ui/forms";
import { Endpoint, Status } from "../ui/labels";
import { announce, Problem } from "../ui/notices";
import { Table } from "../ui/table";
import { openTab, type Tab, Tabs } from "../ui/tabs";
import { Exact } from "../ui/text";
import { Tiles } from "../ui/tiles";
import { AuditTrail } from "./audit";
import { Channels } from "./channels";
import { Charts } from "./charts";
import { Messages } from "./messages";
import { Purge } from "./purge";
import type { ViewProps } from "./queue";
import { SubscriptionSettings } from "./subscription-settings";
import { Transfer } from "./transfer";
import { Waits } from "./waits";

const lossColumns: [string, string?][] = [
  ["Given up because"],
  ["Dropped", "number"],
  ["Dead-lettered", "number"],
  ["Last", "number wide"],
];

function RetryNow({ name, onDone }: { name: string; onDone: () => void }) {
  async function retry() {
    const { released } = (await change("POST", route(["queues", name, "release"]))) as { released: number };
    announce(released ? `Retrying ${counted(released, "message")}` : "No message was waiting for a retry");
    onDone();
  }

  return (
    <DialogButton label="Retry now" title="Retry now?" verb="Retry" onSubmit={retry}>
      <p>This ends every retry delay. Each try counts toward its message's limit, and one under way may be repeated.</p>
    </DialogButton>
  );
}

// The key's rights on the dead-letter queue decide.
function RedriveDeadLetters({ name, from }: { name: string; from: string }) {
  const { data: queue } = usePoll<QueueInFull>(route(["queues", from]), { once: true });
  if (!queue || !may(queue, "redrive")) return null;

  async function start() {
    await change("POST", route(["queues", from, "redrives"], { destination: name }));
    location.assign(queueLink(from, "redrives"));
  }

  return (
    <DialogButton label="Redrive dead letters" title="Redrive its dead letters?" verb="Start redrive" onSubmit={start}>
      <p>This subscription's dead letters leave {from}, and are delivered afresh. Any other message there stays.</p>
    </DialogButton>
  );
}

function Failing({ deliveries: { failingSince, lastFailure } }: { deliveries: Deliveries }) {
  if (!failingSince || !lastFailure) return null;
  return (
    <section class="problem" aria-label="Why it fails">
      <strong>Failing since {moment(failingSince)}.</strong> {lastFailure.text}{" "}
      {lastFailure.detail && (
        <bdi>
          (<Exact text={lastFailure.detail} />)
        </bdi>
      )}
    </section>
  );
}

function Losses({ deliveries }: { deliveries: Deliveries }) {
  return (
    <section class="card losses">
      <Table label="Given up" columns={lossColumns}>
        {deliveries.losses.map(({ cause, text, dropped, deadLettered, lastAt }) => (
          <tr key={cause}>
            <th scope="row">{text}</th>
            <td class="number">{count(dropped)}</td>
            <td class="number">{count(deadLettered)}</td>
            <td class="number wide">{moment(lastAt)}</td>
          </tr>
        ))}
      </Table>
    </section>
  );
}

function Overview({ queue, subscription }: { queue: QueueInFull; subscription: Subscription }) {
  const { name, arn, endpoint, raw, createdAt, deliveries, attributes } = subscription;
  const last = deliveries?.lastFailure;
  const facts = {
    Name: name,
    ARN: arn,
    Endpoint: endpoint,
    Form: raw ? "Raw" : "In SNS's envelope",
    Filter: attributes?.FilterPolicy,
    Subscribed: moment(createdAt),
    "Last failure": last && `${moment(last.at)}: ${last.text}${last.detail ? ` (${last.detail})` : ""}`,
  };
  return (
    <>
      {!!deliveries?.losses.length && <Losses deliveries={deliveries} />}
      <section class="card padded">
        <Facts facts={facts} />
      </section>
      <Charts queue={queue} />
      <Channels queue={queue} />
    </>
  );
}

export function SubscriptionView(props: ViewProps & { subscription: Subscription }) {
  const { server, queue, subscription, tab, changes, onChange } = props;
  const { name, topic, deadLetterQueue, deliveries, pending, warnings = [] } = subscription;
  const tabs: Tab[] = [
    ["", "Overview", true],
    ["messages", "Backlog", queue.may.receive],
    ["waiting", "Waiting", true],
    ["settings", "Settings", true],
    ["audit", "Audit", true],
  ];
  const open = openTab(tabs, tab);
  return (
    <>
      <div class="title">
        <h1>
          <Endpoint subscription={subscription} /> <Status subscription={subscription} />
        </h1>
        <div class="actions">
          {may(queue, "purge") && <RetryNow name={name} onDone={onChange} />}
          {deadLetterQueue && may(queue, "viewDeadLetters") && (
            <RedriveDeadLetters name={name} from={deadLetterQueue} />
          )}
          {may(queue, "purge") && <Purge queue={queue} onDone={onChange} />}
          <Transfer queue={queue} onDone={onChange} />
        </div>
      </div>
      <p class="relatives muted">
        Subscribes
        {subscription.queue && (
          <>
            {" "}
            the queue <a href={queueLink(subscription.queue)}>{subscription.queue}</a>
          </>
        )}{" "}
        to <a href={queueLink(topic)}>{topic}</a>. What it cannot deliver{" "}
        {deadLetterQueue ? (
          <>
            goes to <a href={queueLink(deadLetterQueue)}>{deadLetterQueue}</a>
          </>
        ) : (
          "is dropped"
        )}
        .
      </p>
      {deliveries ? <Failing deliveries={deliveries} /> : <Problem error={new Error("Its shard is unavailable.")} />}
      {pending && <p class="problem warning">It gets no message until its endpoint has confirmed it.</p>}
      {warnings.map((warning) => (
        <p key={warning} class="problem warning">
          {warning}
        </p>
      ))}
      {deliveries && (
        <Tiles
          tiles={{
            Backlog: count(deliveries.backlog),
            Oldest: age(deliveries.oldestAgeMillis),
            Matched: count(deliveries.matched),
            Delivered: count(deliveries.delivered),
            Dropped: count(deliveries.dropped),
            "Dead-lettered": count(deliveries.deadLettered),
          }}
        />
      )}
      <Tabs label="Subscription" {...{ name, tabs, open }} />
      {open === "" && <Overview key={changes} queue={queue} subscription={subscription} />}
      {open === "messages" && <Messages queue={queue} changes={changes} onChange={onChange} />}
      {open === "waiting" && <Waits key={changes} queue={queue} />}
      {open === "settings" && <SubscriptionSettings server={server} subscription={subscription} onDone={onChange} />}
      {open === "audit" && <AuditTrail key={changes} queue={name} />}
    </>
  );
}

import { route } from "../api/client";
import { usePoll } from "../api/poll";
import type { Subscription, Topic } from "../api/types";
import { age, count } from "../format";
import { queueLink, useParameter } from "../location";
import { Search } from "../ui/forms";
import { Badges, Endpoint, PolicyWarnings, Status } from "../ui/labels";
import { Empty, Problem, Waiting } from "../ui/notices";
import { useSteadyRows } from "../ui/steady";
import { Pager, Table, usePages } from "../ui/table";
import { openTab, type Tab, Tabs } from "../ui/tabs";
import { Tiles } from "../ui/tiles";
import { AuditTrail } from "./audit";
import { Publish } from "./publish";
import type { ViewProps } from "./queue";
import { Subscribe } from "./subscription-settings";
import { TopicSettings } from "./topic-settings";

const pageSize = 50;
const columns: [string, string?][] = [
  ["To"],
  ["Status"],
  ["Backlog", "number"],
  ["Oldest", "number wide"],
  ["Delivered", "number wide"],
  ["Dropped", "number wide"],
  ["Dead-lettered", "number wide"],
];

function SubscriptionRow({ subscription, gone }: { subscription: Subscription; gone: boolean }) {
  const { name, raw, filtered, deliveries } = subscription;
  return (
    <tr class={gone ? "gone" : ""}>
      <th scope="row">
        <a href={queueLink(name)}>
          <Endpoint subscription={subscription} />
        </a>{" "}
        {raw && <span class="badge">raw</span>} {filtered && <span class="badge">filtered</span>}
      </th>
      <td colSpan={deliveries ? 1 : columns.length - 1}>
        <Status subscription={subscription} />
      </td>
      {deliveries && (
        <>
          <td class="number">{count(deliveries.backlog)}</td>
          <td class="number wide">{age(deliveries.oldestAgeMillis)}</td>
          <td class="number wide">{count(deliveries.delivered)}</td>
          <td class="number wide">{count(deliveries.dropped)}</td>
          <td class="number wide">{count(deliveries.deadLettered)}</td>
        </>
      )}
    </tr>
  );
}

function Subscriptions({ topic }: { topic: string }) {
  const [search, setSearch] = useParameter("search");
  const pages = usePages(search);
  const { data, error, stale, target } = usePoll<{ subscriptions: Subscription[]; next?: string }>(
    route(["subscriptions"], { topic, search, limit: pageSize, after: pages.after }),
  );
  const rows = useSteadyRows(data?.subscriptions ?? [], ({ name }) => name, target);

  function listing() {
    if (!data) return <Waiting error={error} />;
    if (rows.length) {
      return (
        <Table label="Subscriptions" columns={columns} stale={stale}>
          {rows.map(({ row, key, gone }) => (
            <SubscriptionRow key={key} subscription={row} gone={gone} />
          ))}
        </Table>
      );
    }
    if (search || pages.after) return <Empty title="No subscription matches" />;
    return <Empty title="No subscriptions">Until it has one, what is published here goes nowhere.</Empty>;
  }

  return (
    <section class="card">
      <div class="toolbar">
        <Search label="Find an endpoint" value={search} onChange={setSearch} />
      </div>
      <Problem error={error} />
      {listing()}
      <Pager pages={pages} next={data?.next} />
    </section>
  );
}

export function TopicView({ server, queue, topic, tab, changes, onChange }: ViewProps & { topic: Topic }) {
  const { name, subscriptions = 0, figures } = topic;
  const whole = !queue.limitedTo?.view;
  const tabs: Tab[] = [
    ["", "Subscriptions", true],
    ["settings", "Settings", whole],
    ["audit", "Audit", true],
  ];
  const open = openTab(tabs, tab);
  return (
    <>
      <div class="title">
        <h1>
          {name} <Badges queue={queue} />
        </h1>
        <div class="actions">
          {queue.may.receive && !queue.limitedTo?.receive && <Subscribe server={server} topic={topic} />}
          {queue.may.send && <Publish topic={topic} limit={queue.limitedTo?.send} onDone={onChange} />}
        </div>
      </div>
      <p class="relatives muted">{topic.arn}</p>
      {queue.policyWarnings && <PolicyWarnings owner="topic" warnings={queue.policyWarnings} />}
      {whole && !figures && <Problem error={new Error("The shard of this topic is unavailable.")} />}
      {figures && (
        <Tiles
          tiles={{
            Subscriptions: count(subscriptions),
            Failing: count(figures.failing),
            Published: count(figures.published),
            Backlog: count(figures.backlog),
            Dropped: count(figures.dropped),
            "Dead-lettered": count(figures.deadLettered),
          }}
        />
      )}
      <Tabs label="Topic" {...{ name, tabs, open }} />
      {open === "" && whole && <Subscriptions key={changes} topic={name} />}
      {open === "" && !whole && (
        <div class="card">
          <Empty title="Its subscriptions take a grant on the whole topic" />
        </div>
      )}
      {open === "settings" && <TopicSettings queue={queue} topic={topic} onDone={onChange} />}
      {open === "audit" && <AuditTrail key={changes} queue={name} />}
    </>
  );
}

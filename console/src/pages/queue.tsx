import { Fragment } from "preact";
import { useMemo, useState } from "preact/hooks";

import { NoSuchQueue, route } from "../api/client";
import { counters } from "../api/model";
import { usePoll } from "../api/poll";
import { may } from "../api/rights";
import type { Figures, QueueInFull, Server } from "../api/types";
import { age, count, counted, size } from "../format";
import { record } from "../history";
import { queueLink } from "../location";
import { Badges, PolicyWarnings } from "../ui/labels";
import { Empty, Problem, Waiting } from "../ui/notices";
import { openTab, type Tab, Tabs } from "../ui/tabs";
import { Tiles } from "../ui/tiles";
import { AuditTrail } from "./audit";
import { Channels } from "./channels";
import { Charts } from "./charts";
import { Messages } from "./messages";
import { Purge } from "./purge";
import { Redrives, StartRedrive } from "./redrives";
import { Send } from "./send";
import { Settings } from "./settings";
import { SubscriptionView } from "./subscription";
import { TopicView } from "./topic";
import { Waits } from "./waits";
import { Transfer } from "./transfer";

// A link to a subscription reads as its topic.
const subscriptionId = /:[0-9a-f-]{36}$/;

const gauges = counters.filter(({ total }) => !total);

function Stock({ figures, whole }: { figures: Figures; whole: boolean }) {
  const tiles = {
    Ready: count(figures.ready),
    "In flight": count(figures.inFlight),
    Delayed: count(figures.delayed),
    Oldest: age(figures.oldestAgeMillis),
    Stored: size(figures.bytes),
    ...Object.fromEntries((whole ? gauges : []).map(({ label, member }) => [label, count(figures[member])])),
  };
  return <Tiles tiles={tiles} />;
}

function Links({ names }: { names: string[] }) {
  return (
    <>
      {names.map((name, at) => (
        <Fragment key={name}>
          {at > 0 && ", "}
          <a href={queueLink(name)}>{name.replace(subscriptionId, "")}</a>
        </Fragment>
      ))}
    </>
  );
}

function Relatives({ queue }: { queue: QueueInFull }) {
  const { deadLetterQueue, maxReceiveCount, deadLetterSources } = queue;
  const others = queue.hiddenQueues.filter((name) => !maxReceiveCount || name !== deadLetterQueue);
  return (
    <p class="relatives muted">
      {deadLetterQueue && !!maxReceiveCount && (
        <>
          Dead letters go to {may(queue, "viewDeadLetters") ? <Links names={[deadLetterQueue]} /> : deadLetterQueue}{" "}
          after {counted(maxReceiveCount, "receive")}.{" "}
        </>
      )}
      {queue.fedBy && (
        <>
          Subscribes to <Links names={queue.fedBy} />.{" "}
        </>
      )}
      {deadLetterSources.length > 0 && (
        <>
          Takes the dead letters of <Links names={deadLetterSources} />.{" "}
        </>
      )}
      {others.length > 0 && (
        <>
          Also has <Links names={others} />.
        </>
      )}
    </p>
  );
}

function tabsOf(queue: QueueInFull): Tab[] {
  return [
    ["", "Overview", true],
    ["messages", "Messages", queue.may.receive],
    ["waiting", "Waiting", true],
    ["redrives", "Redrives", queue.deadLetterSources.length > 0 && !queue.limitedTo?.view],
    ["settings", "Settings", queue.kind === "queue"],
    ["audit", "Audit", true],
  ];
}

// What the page gives the view of a topic or a subscription.
export interface ViewProps {
  server: Server;
  queue: QueueInFull;
  tab: string;
  changes: number;
  onChange: () => void;
}

export function QueuePage({ server, name, tab }: { server: Server; name: string; tab: string }) {
  const { data: queue, error, refresh } = usePoll<QueueInFull>(route(["queues", name]));
  useMemo(() => queue && record([queue], queue.now), [queue]);
  const [changes, setChanges] = useState(0);

  if (error instanceof NoSuchQueue) {
    const kind = !name.startsWith("@") ? "queue" : name.includes(":") ? "subscription" : "topic";
    return (
      <div class="card">
        <Empty title={`There is no ${kind} called ${name}`}>
          {kind === "queue" ? <a href="#/">See all queues</a> : <a href="#/topics">See all topics</a>}
        </Empty>
      </div>
    );
  }
  if (!queue)
    return (
      <>
        <Problem error={error} />
        <Waiting error={error} />
      </>
    );

  // The open tab loads afresh, to show what an action did.
  function onChange() {
    refresh();
    setChanges((last) => last + 1);
  }

  const view = { server, queue, tab, changes, onChange };
  if (queue.topic) return <TopicView {...view} topic={queue.topic} />;
  if (queue.subscription) return <SubscriptionView {...view} subscription={queue.subscription} />;

  const tabs = tabsOf(queue);
  const open = openTab(tabs, tab);
  return (
    <>
      <div class="title">
        <h1>
          {name} <Badges queue={queue} />
        </h1>
        <div class="actions">
          {may(queue, "purge") && <Purge queue={queue} onDone={onChange} />}
          {may(queue, "redrive") && queue.deadLetterSources.length > 0 && (
            <StartRedrive queue={queue} onDone={onChange} />
          )}
          {queue.may.send && queue.kind === "queue" && <Send queue={queue} onDone={onChange} />}
          <Transfer queue={queue} onDone={onChange} />
        </div>
      </div>
      <Relatives queue={queue} />
      {queue.policyWarnings && <PolicyWarnings owner="queue" warnings={queue.policyWarnings} />}
      <Problem error={error ?? (queue.figures ? undefined : new Error("A shard of this queue is unavailable."))} />
      {queue.figures && <Stock figures={queue.figures} whole={!queue.limitedTo?.view} />}
      <Tabs label="Queue" {...{ name, tabs, open }} />
      {open === "" && <Charts queue={queue} />}
      {open === "" && <Channels key={changes} queue={queue} />}
      {open === "messages" && <Messages queue={queue} changes={changes} onChange={onChange} />}
      {open === "waiting" && <Waits key={changes} queue={queue} />}
      {open === "redrives" && <Redrives key={changes} queue={queue} />}
      {open === "settings" && <Settings server={server} queue={queue} />}
      {open === "audit" && <AuditTrail key={changes} queue={name} />}
    </>
  );
}

import { useLayoutEffect, useState } from "preact/hooks";

import { type Query, route } from "../api/client";
import { usePoll } from "../api/poll";
import { mayPurge } from "../api/rights";
import { isWithin } from "../api/selectors";
import { useTypedSelector } from "../api/typed-selector";
import type { MessagePage, QueueInFull } from "../api/types";
import { useParameter } from "../location";
import { Choice, Search } from "../ui/forms";
import { Empty, Problem, Waiting } from "../ui/notices";
import { Pager, usePages } from "../ui/table";
import { FindBar, Finds, messageLink, useCriteria } from "./find";
import { MessageItem, states } from "./message";
import type { Moved, OnActed } from "./message-actions";
import { Purge } from "./purge";

interface ListingProps {
  queue: string;
  query: Query;
  changes: number;
  refreshes: number;
  onActed: OnActed;
}

// It loads only when asked, so that a message stays put while it is read.
function Listing({ queue, query, changes, refreshes, onActed }: ListingProps) {
  const pages = usePages(`${changes} ${JSON.stringify(query)}`);
  const target = route(["queues", queue, "messages"], { ...query, after: pages.after });
  const { data, error, stale, refresh } = usePoll<MessagePage>(target, { once: true });
  useLayoutEffect(() => (data || error ? refresh() : undefined), [changes, refreshes]);
  return (
    <>
      <Problem error={error} />
      {!data && <Waiting error={error} />}
      {data?.messages.length === 0 && (
        <Empty title="No messages">Looking at messages here never receives or changes them.</Empty>
      )}
      <div aria-busy={stale}>
        {data?.messages.map((message) => (
          <MessageItem key={message.id} {...{ message, queue, onActed }} now={data.now} />
        ))}
      </div>
      <Pager pages={pages} next={data?.next} />
    </>
  );
}

// It stays, unlike a toast, since the new id is worth copying.
function MovedNotice({ destination, newId }: Moved) {
  return (
    <p class="moved" role="status">
      Moved to {destination}
      {destination.startsWith("@") ? (
        ", which delivers it afresh."
      ) : newId ? (
        <>
          , where its id is <a href={messageLink(destination, newId)}>{newId}</a>
        </>
      ) : (
        ". That queue is slow to answer, so the new id is not known."
      )}
    </p>
  );
}

interface MessagesProps {
  queue: QueueInFull;
  changes: number;
  onChange: () => void;
}

export function Messages({ queue, changes, onChange }: MessagesProps) {
  const [channel, setChannel] = useParameter("channel");
  const [state, setState] = useParameter("state", states);
  const [everywhere] = useParameter("everywhere");
  const criteria = useCriteria();
  const [refreshes, setRefreshes] = useState(0);
  const selector = useTypedSelector(queue.name, channel, changes + refreshes);
  const [moved, setMoved] = useState<Moved>();
  const refresh = () => setRefreshes((last) => last + 1);

  function onActed(outcome?: Moved) {
    setMoved(outcome);
    refresh();
  }

  function contents() {
    const limit = queue.limitedTo?.receive;
    if (!isWithin(limit, channel))
      return <Empty title="Name a channel">This key may read only those within {limit?.join(", ")}.</Empty>;
    if (!selector) return <Waiting error={undefined} />;
    const query = { ...selector, state, explain: "true" };
    const shared = { queue: queue.name, onActed };
    if (!Object.keys(criteria).length) return <Listing {...shared} {...{ query, changes, refreshes }} />;
    const sought = { ...query, ...criteria, everywhere };
    return <Finds key={JSON.stringify([sought, changes, refreshes])} {...shared} query={sought} />;
  }

  return (
    <section class="card">
      <div class="toolbar">
        <Search label="Channel id" value={channel} onChange={setChannel} />
        <Choice label="State" choices={states} value={state} onChange={setState} />
        {channel && selector && mayPurge(queue, channel) && <Purge queue={queue} {...selector} onDone={onChange} />}
        <button onClick={refresh}>Refresh</button>
      </div>
      <FindBar onFind={refresh} />
      {moved && <MovedNotice {...moved} />}
      {contents()}
    </section>
  );
}

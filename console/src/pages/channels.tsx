import { useState } from "preact/hooks";

import { route } from "../api/client";
import { usePoll } from "../api/poll";
import type { QueueInFull, Rule } from "../api/types";
import { count } from "../format";
import { Choice, Search } from "../ui/forms";
import { Empty, Problem, Waiting } from "../ui/notices";
import { Table } from "../ui/table";
import { columnsFor, Rows, rowsShown, useRanking } from "./ranking";
import { Rules } from "./rules";

const orders = { backlog: "Backlog", age: "Wait", share: "Consumers' time" };

export function Channels({ queue }: { queue: QueueInFull }) {
  const [order, setOrder] = useState("backlog");
  const [prefix, setPrefix] = useState("");
  const [editing, setEditing] = useState<string>();
  const ranking = useRanking({ queue, order, editing }, { prefix: prefix && `${prefix}*` });
  const rules = usePoll<{ rules: Rule[] }>(route(["queues", queue.name, "rules"]), { everyMillis: 10_000 });

  function onSaved() {
    ranking.refresh();
    rules.refresh();
  }

  function listing() {
    const { channels } = ranking;
    if (!channels) return <Waiting error={ranking.error} />;
    if (channels.length)
      return (
        <Table label="Channels" columns={columnsFor(order)} stale={ranking.stale}>
          <Rows view={{ queue, order, editing, setEditing, onSaved }} channels={channels} />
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
        {ranking.channels?.length === rowsShown && <p class="pager">The highest {rowsShown}</p>}
      </section>
      {rules.data && <Rules queue={queue} rules={rules.data.rules} onSaved={onSaved} />}
    </>
  );
}

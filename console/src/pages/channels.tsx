import { route } from "../api/client";
import { usePoll } from "../api/poll";
import { encloses } from "../api/selectors";
import type { QueueInFull, Rule, Selector } from "../api/types";
import { count } from "../format";
import { useParameter } from "../location";
import { Choice, Search } from "../ui/forms";
import { Empty, Problem, Waiting } from "../ui/notices";
import { Table } from "../ui/table";
import { columnsFor, Rows, rowsShown, useRanking } from "./ranking";
import { useEditing } from "./rule-editor";
import { Rules } from "./rules";

const orders = { backlog: "Backlog", age: "Wait", share: "Consumers' time" };

// A key with grants on channels must select within one, so the search only narrows that.
function selectorFor(prefix: string, grant: string | undefined): Selector {
  if (grant && !grant.endsWith("*")) return { channel: grant };
  if (grant && !encloses(grant, prefix)) return { prefix: grant };
  return { prefix: prefix ? `${prefix}*` : grant };
}

export function Channels({ queue }: { queue: QueueInFull }) {
  const [order, setOrder] = useParameter("order", orders);
  const [prefix, setPrefix] = useParameter("prefix");
  const [editing, setEditing] = useEditing();
  const grants = queue.limitedTo?.view;
  const [chosenGrant, setChosenGrant] = useParameter("grant");
  const grant = grants?.includes(chosenGrant) ? chosenGrant : grants?.[0];
  const ranking = useRanking({ queue, order, editing }, selectorFor(prefix, grant));
  const rules = usePoll<{ rules: Rule[] }>(route(["queues", queue.name, "rules"]), { everyMillis: 10_000 });

  function refresh() {
    ranking.refresh();
    rules.refresh();
  }
  const book = rules.data && { queue, rules: rules.data.rules, refresh };
  const error = ranking.error ?? rules.error;

  function listing() {
    if (!ranking.data || !book) return <Waiting error={error} />;
    const rows = ranking.rows.filter(({ row }) => !grant || row.channel.startsWith(prefix));
    if (rows.length)
      return (
        <Table label="Channels" columns={columnsFor(order)} stale={ranking.stale}>
          <Rows view={{ queue, order, editing, setEditing, book }} rows={rows} />
        </Table>
      );
    if (prefix) return <Empty title="No channel matches" />;
    return <Empty title="No channels">A channel appears with its first message, and vanishes with its last.</Empty>;
  }

  return (
    <>
      <section class="card">
        <div class="toolbar">
          <h2>Channels {ranking.data && <small>{count(ranking.data.total)}</small>}</h2>
          {grants && grant && grants.length > 1 && (
            <select aria-label="Grant" value={grant} onChange={(event) => setChosenGrant(event.currentTarget.value)}>
              {grants.map((selector) => (
                <option key={selector}>{selector}</option>
              ))}
            </select>
          )}
          <Search label="Ids that start with" value={prefix} onChange={setPrefix} />
          <Choice label="Rank by" choices={orders} value={order} onChange={setOrder} />
        </div>
        <Problem error={error} />
        {listing()}
        {ranking.rows.length === rowsShown && <p class="pager">The highest {rowsShown}</p>}
      </section>
      {book && <Rules book={book} editable={queue.may.manage} />}
    </>
  );
}

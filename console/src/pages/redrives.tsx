import { change, route } from "../api/client";
import { usePoll } from "../api/poll";
import { may } from "../api/rights";
import { parseSelector } from "../api/selectors";
import type { QueueInFull, Redrive } from "../api/types";
import { count, counted, moment } from "../format";
import { queueLink } from "../location";
import { DialogButton, Field, type Values } from "../ui/forms";
import { ChannelName } from "../ui/labels";
import { announce, Empty, Problem, Waiting } from "../ui/notices";

const statusClasses = { running: "accent", cancelling: "warning", cancelled: "", completed: "good", failed: "bad" };

export function StartRedrive({ queue, onDone }: { queue: QueueInFull; onDone: () => void }) {
  async function start({ channels = "", destination, perSecond }: Values) {
    await change(
      "POST",
      route(["queues", queue.name, "redrives"], { ...parseSelector(channels), destination, perSecond }),
    );
    location.assign(queueLink(queue.name, "redrives"));
    onDone();
  }

  return (
    <DialogButton label="Redrive" title={`Redrive ${queue.name}`} verb="Start redrive" onSubmit={start}>
      <p>
        This moves the {counted(queue.figures?.ready ?? 0, "ready message")} out, or those of some channels, to be
        delivered afresh.
      </p>
      <div class="fields">
        <Field
          name="channels"
          label="Only channel"
          placeholder="all"
          hint="An id, or a prefix and *."
          parameters={["channel", "prefix"]}
        />
        <Field name="destination" label="To queue" placeholder="where each came from" />
        <Field name="perSecond" label="Most per second" placeholder="no limit" numeric />
      </div>
    </DialogButton>
  );
}

export function Redrives({ queue }: { queue: QueueInFull }) {
  const path = ["queues", queue.name, "redrives"];
  const { data, error, refresh } = usePoll<{ redrives: Redrive[] }>(route(path), { everyMillis: 1000 });
  const stop = (id: string) =>
    change("DELETE", route([...path, id])).then(refresh, (failure: Error) => announce(failure.message));
  return (
    <section class="card">
      <Problem error={error} />
      {!data && <Waiting error={error} />}
      {data?.redrives.length === 0 && (
        <Empty title="No redrives yet">A redrive returns dead letters to the queues that they came from.</Empty>
      )}
      {data?.redrives.map(({ id, status, moved, toMove, channels, destination, startedAt, failure }) => (
        <article class="redrive" key={id}>
          <div>
            <span class={`badge ${statusClasses[status]}`}>{status}</span>
            <strong>
              {count(moved)} of {count(toMove)} moved
            </strong>
            <span class="muted">
              {channels && (
                <>
                  from <ChannelName channel={channels} />{" "}
                </>
              )}
              to {destination ?? "their sources"}, started {moment(startedAt)}
            </span>
            {status === "running" && may(queue, "redrive") && (
              <button class="small" onClick={() => void stop(id)}>
                Stop
              </button>
            )}
          </div>
          <progress aria-label="Messages moved" value={toMove ? moved : 1} max={toMove || 1} />
          {failure && <p>{failure}</p>}
        </article>
      ))}
    </section>
  );
}

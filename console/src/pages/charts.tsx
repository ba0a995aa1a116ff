import { route } from "../api/client";
import { counters } from "../api/model";
import { usePoll } from "../api/poll";
import type { Figures, QueueInFull } from "../api/types";
import { compact, duration, moment } from "../format";
import { historyOf, joined, rate, type Sample, type ServerHistory } from "../history";
import { useParameter } from "../location";
import { Chart, type Line } from "../ui/charts";
import { Choice } from "../ui/forms";

const level = (label: string, figure: keyof Sample): Line => ({ label, read: (samples, at) => samples[at]![figure] });
const flow = (label: string, total: keyof Figures): Line => ({
  label,
  read: (samples, at) => rate(samples, total, at),
});

const depthLines = [level("Ready", "ready"), level("In flight", "inFlight"), level("Delayed", "delayed")];
const ageLines = [level("Age", "oldestAgeMillis")];
const rateLines = counters.filter(({ total }) => total).map(({ label, member }) => flow(label, member));
const wholeSteps = Array.from({ length: 10 }, (_, power) => [1, 2, 5].map((digit) => digit * 10 ** power)).flat();
const ageSteps = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 86_400, 172_800, 432_000].map(
  (seconds) => seconds * 1000,
);

const spans = { 15: "15 min", 60: "1 hour", 360: "6 hours" }; // By their minutes.
const pollMillis = 30_000; // The tab's own samples fill the time since.

function Plots({ samples, stepMillis, whole }: { samples: Sample[]; stepMillis?: number; whole: boolean }) {
  const data = { samples, stepMillis };
  return (
    <div class="charts">
      <Chart title="Depth" lines={depthLines} {...data} format={compact} steps={wholeSteps} />
      <Chart title="Oldest message" lines={ageLines} {...data} format={duration} steps={ageSteps} />
      {whole && <Chart title="Per second" lines={rateLines} {...data} format={compact} />}
    </div>
  );
}

function WholeQueueCharts({ queue }: { queue: QueueInFull }) {
  const [minutes, setMinutes] = useParameter("minutes", spans);
  const target = route(["queues", queue.name, "history"], { minutes });
  const { data, error, stale } = usePoll<ServerHistory>(target, { everyMillis: pollMillis });
  const samples = data ? joined(data, historyOf(queue)) : historyOf(queue);

  function note() {
    if (!data) return error && `Only what this tab has seen. ${error.message}`;
    const first = samples[0]?.at ?? data.now;
    const short = first > data.now - Number(minutes) * 60_000 + 2 * data.stepMillis;
    return short && !stale && `The history starts at ${moment(first)}.`;
  }

  return (
    <>
      <div class="span">
        <Choice label="Time span" choices={spans} value={minutes} onChange={setMinutes} />
        <span class="muted">{note()}</span>
      </div>
      <Plots samples={samples} stepMillis={data?.stepMillis} whole={queue.kind !== "subscription"} />
    </>
  );
}

// The server keeps only the history of whole queues, which a key with some of the channels may not see.
export function Charts({ queue }: { queue: QueueInFull }) {
  return queue.limitedTo?.view ? (
    <Plots samples={historyOf(queue)} whole={false} />
  ) : (
    <WholeQueueCharts queue={queue} />
  );
}

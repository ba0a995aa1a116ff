// The figures that this tab has seen. They are finer and newer than the history that the server keeps.

import type { Figures, Queue } from "./api/types";

const historyMillis = 10 * 60 * 1000;
const apartMillisMin = 1000; // Samples taken closer together would make a rate of noise.

export interface Sample extends Figures {
  at: number;
}

export interface ServerHistory {
  now: number;
  stepMillis: number;
  samples: Sample[];
}

const histories = new Map<string, Sample[]>();
const identity = (queue: Queue) => `${queue.name} ${queue.createdAt}`;

export function historyOf(queue: Queue): Sample[] {
  return histories.get(identity(queue)) ?? [];
}

export function record(queues: Queue[], at: number) {
  const recent = (sample: Sample) => sample.at > at - historyMillis;
  for (const queue of queues) {
    const samples = historyOf(queue).filter(recent);
    if (at - (samples.at(-1)?.at ?? 0) < apartMillisMin) samples.pop();
    if (queue.figures) histories.set(identity(queue), [...samples, { ...queue.figures, at }]);
  }
  for (const [name, samples] of histories) {
    if (!samples.some(recent)) histories.delete(name);
  }
}

// The server's samples, and some of the tab's own from before and after them, always with its newest.
export function joined({ samples, stepMillis }: ServerHistory, own: Sample[]): Sample[] {
  const [first, last] = [samples[0]?.at ?? Infinity, samples.at(-1)?.at ?? Infinity];
  const spaced = own.reduceRight<Sample[]>(
    (later, sample) => ((later[0]?.at ?? Infinity) - sample.at < stepMillis / 10 ? later : [sample, ...later]),
    [],
  );
  const before = spaced.filter(({ at }) => at <= first - apartMillisMin);
  return [...before, ...samples, ...spaced.filter(({ at }) => at >= last + apartMillisMin)];
}

// For each second up to the sample at `index`. Null for the first one, and where a restart has reset the total.
export function rate(samples: Sample[], total: keyof Figures, index = samples.length - 1): number | null {
  const [before, after] = [samples[index - 1], samples[index]];
  if (!before || !after || after[total] < before[total]) return null;
  return ((after[total] - before[total]) * 1000) / (after.at - before.at);
}

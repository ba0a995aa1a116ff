// The server gives totals and keeps no past, so charts show what this tab has seen.

import type { Figures, Queue } from "./api/types";

export const historyMillis = 10 * 60 * 1000;

export interface Sample extends Figures {
  at: number;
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
    // Samples taken close together would make a rate of noise, so the newer replaces the older.
    if (at - (samples.at(-1)?.at ?? 0) < 1000) samples.pop();
    if (queue.figures) histories.set(identity(queue), [...samples, { ...queue.figures, at }]);
  }
  for (const [name, samples] of histories) {
    if (!samples.some(recent)) histories.delete(name);
  }
}

// For each second up to the sample at `index`. Null for the first one, and where a restart has reset the total.
export function rate(samples: Sample[], total: keyof Figures, index = samples.length - 1): number | null {
  const [before, after] = [samples[index - 1], samples[index]];
  if (!before || !after || after[total] < before[total]) return null;
  return ((after[total] - before[total]) * 1000) / (after.at - before.at);
}

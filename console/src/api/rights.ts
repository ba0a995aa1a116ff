import { isWithin } from "./selectors";
import type { QueueInFull } from "./types";

// During a rolling upgrade a node of release 1 may answer, and it tells only whether the key manages the queue.
export function may(queue: QueueInFull, deed: keyof NonNullable<QueueInFull["mayAlso"]>): boolean {
  return queue.mayAlso?.[deed] ?? queue.may.manage;
}

// Removing and releasing take the same right.
export function mayPurge(queue: QueueInFull, channel: string): boolean {
  return may(queue, "purge") || (!!queue.limitedTo?.manage && isWithin(queue.limitedTo.manage, channel));
}

import { useLayoutEffect } from "preact/hooks";

import { get, route } from "./client";
import { usePoll } from "./poll";
import { parseSelector } from "./selectors";
import type { Count, Selector } from "./types";

// What the user means by a channel's id or a prefix. A channel's own id can end in * too, and then it is that channel.
// Undefined until that is known. It looks again when `changes` does.
export function useTypedSelector(queue: string, text: string, changes = 0): Selector | undefined {
  const ambiguous = text.endsWith("*");
  const read = (target: string, signal: AbortSignal) =>
    ambiguous ? get<{ counts: Count[] }>(target, signal) : Promise.resolve(undefined);
  const { data, stale, refresh } = usePoll(route(["queues", queue, "counts"], { channel: text }), { once: true, read });
  useLayoutEffect(() => (stale ? undefined : refresh()), [changes]);
  if (!ambiguous) return parseSelector(text);
  if (stale) return undefined;
  return data?.counts[0]?.messages ? { channel: text } : { prefix: text };
}

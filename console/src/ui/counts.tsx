// What a deletion would take, for the dialog that asks about it.

import type { ComponentChildren } from "preact";

import { usePoll } from "../api/poll";
import type { Count } from "../api/types";
import { counted } from "../format";
import { Pending } from "./forms";
import { Problem } from "./notices";

export const totalOf = (counts: Count[]) => counts.reduce((sum, { messages }) => sum + messages, 0);

export function CountList({ counts }: { counts: Count[] }) {
  return (
    <ul>
      {counts.map(({ queue, messages }) => (
        <li key={queue}>
          {queue}: {counted(messages, "message")}
        </li>
      ))}
    </ul>
  );
}

interface CountedProps {
  target: string;
  children: (counts: Count[] | undefined) => ComponentChildren; // Given nothing if the server cannot count.
}

// Keeps its form from being submitted until the count is on show, or has failed.
export function Counted({ target, children }: CountedProps) {
  const { data, error, outage, stale } = usePoll<{ counts: Count[] }>(target);
  if (stale && !outage) return <Pending>Counting…</Pending>;
  return (
    <>
      {children(stale ? undefined : data?.counts)}
      <Problem error={error} />
    </>
  );
}

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { useParameters } from "../location";

// Each column is its heading and its class: "number" aligns right, and "wide" shows only on a wide screen.
interface TableProps {
  label: string;
  columns: [string, string?][];
  stale?: boolean;
  children: ComponentChildren;
}

export function Table({ label, columns, stale, children }: TableProps) {
  // A row that changes rank is moved, which drops the focus.
  const focused = document.activeElement;
  useLayoutEffect(() => {
    if (document.activeElement === document.body && focused instanceof HTMLElement) {
      focused.focus({ preventScroll: true });
    }
  });
  return (
    <table aria-label={label} aria-busy={stale}>
      <thead>
        <tr>
          {columns.map(([heading, kind]) => (
            <th key={heading} class={kind} scope="col">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

// The cursors that led to the current page, kept in the address. They start again when `listing` changes.
export function usePages(listing: string) {
  const [kept, go] = useParameters("after");
  const trail = JSON.stringify(kept);
  const last = useRef({ listing, trail });
  // If both have changed, a link or Back has brought the two together.
  const outdated = kept.length > 0 && last.current.listing !== listing && last.current.trail === trail;
  useLayoutEffect(() => {
    if (outdated) go([]);
    else last.current = { listing, trail };
  });
  const cursors = outdated ? [] : kept;
  return { cursors, after: cursors.at(-1), go };
}

export function Pager({ pages, next }: { pages: ReturnType<typeof usePages>; next: string | undefined }) {
  const { cursors, go } = pages;
  if (!next && !cursors.length) return null;
  return (
    <nav class="pager" aria-label="Pages">
      <button aria-disabled={!cursors.length} onClick={() => go(cursors.slice(0, -1))}>
        Previous
      </button>
      <span>Page {cursors.length + 1}</span>
      <button aria-disabled={!next} onClick={() => next && next !== pages.after && go([...cursors, next])}>
        Next
      </button>
    </nav>
  );
}

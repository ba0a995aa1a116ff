// Keeps rows from moving while the user aims at one. Every table holds, since one that grows would push down the next.

import { useRef } from "preact/hooks";

import { Reports, Store } from "../store";

const aiming = new Store(false);
const heldBack = new Reports<true>();

addEventListener("pointermove", ({ target, pointerType }) => {
  aiming.set(pointerType !== "touch" && target instanceof Element && !!target.closest("table[aria-label], .steady"));
});
document.documentElement.addEventListener("pointerleave", () => aiming.set(false));

// After these the user is no longer aiming, and wants to see the result.
for (const event of ["submit", "hashchange"]) addEventListener(event, () => aiming.set(false));

// The rows in the order in which they were last shown, with their newest figures. While they hold, a new one waits, and
// one that has left stays as `gone`. They start afresh with each `listing`, such as a poll's target.
export function useSteadyRows<Row>(rows: Row[], keyOf: (row: Row) => string, listing?: string, alsoHeld = false) {
  const held = aiming.use() || alsoHeld;
  const newest = rows.map((row) => ({ row, key: keyOf(row), gone: false }));
  const last = useRef({ listing, shown: newest });

  let shown = newest;
  if (held && last.current.listing === listing && last.current.shown.length) {
    const byKey = new Map(newest.map((entry) => [entry.key, entry]));
    shown = last.current.shown.map((entry) => byKey.get(entry.key) ?? { ...entry, gone: true });
  }
  last.current = { listing, shown };
  heldBack.useReport(shown.length !== newest.length || shown.some((entry, at) => entry !== newest[at]) || undefined);
  return shown;
}

export function HoldNotice() {
  return heldBack.use().length > 0 && <p class="hold-notice">Rows hold still while you point or edit</p>;
}

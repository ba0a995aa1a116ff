import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

import { Store } from "../store";
import { revealed } from "./text";

const toastMillisMin = 5000;
const readingMillisPerCharacter = 80;

const toasts = new Store<{ text: string } | undefined>(undefined);

export function announce(text: string) {
  toasts.set({ text });
}

export function Toasts() {
  const toast = toasts.use();
  useEffect(() => {
    if (!toast) return;
    const millis = Math.max(toastMillisMin, readingMillisPerCharacter * toast.text.length);
    const timer = setTimeout(() => toasts.value === toast && toasts.set(undefined), millis);
    return () => clearTimeout(timer);
  }, [toast]);
  return <div role="status">{toast && <p class="toast">{revealed(toast.text)}</p>}</div>;
}

export function Problem({ error }: { error: Error | undefined }) {
  return error ? (
    <p class="problem" role="alert">
      {revealed(error.message)}
    </p>
  ) : null;
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

// Stands in for an answer that has not come.
export function Waiting({ error }: { error: Error | undefined }) {
  return error ? null : <p class="empty">Loading…</p>;
}

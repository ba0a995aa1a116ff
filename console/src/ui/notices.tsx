import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";

const toastMillis = 5000;

let showToast: (toast: { text: string }) => void;

export function announce(text: string) {
  showToast({ text });
}

export function Toasts() {
  const [toast, setToast] = useState<{ text: string }>();
  showToast = setToast;
  useEffect(() => {
    const timer = setTimeout(() => setToast(undefined), toastMillis);
    return () => clearTimeout(timer);
  }, [toast]);
  return <div role="status">{toast && <p class="toast">{toast.text}</p>}</div>;
}

export function Problem({ error }: { error: Error | undefined }) {
  return error ? (
    <p class="problem" role="alert">
      {error.message}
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

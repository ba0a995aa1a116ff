// Shows a body, or another long text, exactly: a part at a time, with JSON indented and unseen characters marked.

import { useMemo, useState } from "preact/hooks";

import type { Message } from "../api/types";
import { indentJson } from "../indent-json";
import { Choice } from "./forms";
import { announce } from "./notices";
import { Exact } from "./text";

// A browser takes seconds to lay out a mebibyte of some scripts.
const partCharacters = 10_000;

const looks = { formatted: "Formatted", raw: "As sent" };

// A cut must not split a surrogate pair.
function partOf(text: string, part: number): string {
  const cut = (at: number) => (/[\udc00-\udfff]/.test(text.charAt(at)) ? at + 1 : at);
  return text.slice(cut(part * partCharacters), cut((part + 1) * partCharacters));
}

// navigator.clipboard is missing on plain HTTP to another machine.
function copy(text: string) {
  function fill(event: ClipboardEvent) {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  }
  document.addEventListener("copy", fill);
  announce(document.execCommand("copy") ? "Copied it as it was sent" : "The browser would not copy it");
  document.removeEventListener("copy", fill);
}

export function TextViewer({ title, text }: { title: string; text: string }) {
  const formatted = useMemo(() => indentJson(text), [text]);
  const [{ look, part }, setView] = useState({ look: "formatted", part: 0 });
  const shown = look === "formatted" ? (formatted ?? text) : text;
  const last = Math.ceil(shown.length / partCharacters) - 1;
  const turn = (by: number) => setView({ look, part: Math.min(Math.max(part + by, 0), last) });
  return (
    <section class="viewer" aria-label={title}>
      <div class="viewer-bar">
        <h3>{title}</h3>
        {formatted && (
          <Choice label="Show" choices={looks} value={look} onChange={(chosen) => setView({ look: chosen, part: 0 })} />
        )}
        <button class="small" onClick={() => copy(text)}>
          Copy
        </button>
      </div>
      <pre key={`${look} ${part}`} tabIndex={0}>
        <Exact text={partOf(shown, part)} />
      </pre>
      {last > 0 && (
        <div class="viewer-bar">
          <span class="muted">
            Part {part + 1} of {last + 1}
          </span>
          <button class="small" aria-disabled={part === 0} onClick={() => turn(-1)}>
            Previous part
          </button>
          <button class="small" aria-disabled={part === last} onClick={() => turn(1)}>
            Next part
          </button>
        </div>
      )}
    </section>
  );
}

export function MessageBody({ message: { body, bodyBase64 = "" } }: { message: Message }) {
  return <TextViewer title={body === undefined ? "Body, in base64" : "Body"} text={body ?? bodyBase64} />;
}

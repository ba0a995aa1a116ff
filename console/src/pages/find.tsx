// Finding messages by text, id or attribute.

import { useLayoutEffect, useState } from "preact/hooks";

import type { Query } from "../api/client";
import { useSearch } from "../api/search";
import { count, counted } from "../format";
import { queueLink, useParameter } from "../location";
import { explain } from "../ui/mistakes";
import { Empty, Problem } from "../ui/notices";
import { MessageItem } from "./message";
import type { OnActed } from "./message-actions";

const kinds = { text: "Text", id: "Id", attribute: "Attribute" };
const examples = { text: "Text in the body", id: "The id that its sender was given", attribute: "name=value" };

export const messageLink = (queue: string, id: string) => `${queueLink(queue, "messages")}?by=id&find=${id}`;

// What the address asks to find, as the admin API's parameters. Empty if nothing.
export function useCriteria(): Query {
  const [by] = useParameter("by", kinds);
  const [text] = useParameter("find");
  if (!text) return {};
  if (by !== "attribute") return { [by === "id" ? "id" : "contains"]: text };
  const [name = "", ...value] = text.split("=");
  return { [`attribute.${name.trim()}`]: value.join("=") };
}

// A search reads every message, so it starts only when asked.
export function FindBar({ onFind }: { onFind: () => void }) {
  const [by, setBy] = useParameter("by", kinds);
  const [text, setText] = useParameter("find");
  const [, setEverywhere] = useParameter("everywhere");

  function find(kind: string, sought: string) {
    setBy(kind);
    setText(sought);
    if (!sought) setEverywhere("");
    onFind();
  }

  return <FindForm by={by} text={text} onFind={find} />;
}

function FindForm(props: { by: string; text: string; onFind: (by: string, text: string) => void }) {
  const [by, setBy] = useState(props.by as keyof typeof kinds);
  const [text, setText] = useState(props.text);
  useLayoutEffect(() => {
    setBy(props.by as typeof by);
    setText(props.text);
  }, [props.by, props.text]);

  function submit(event: SubmitEvent) {
    event.preventDefault();
    props.onFind(by, text.trim());
  }

  function type(typed: string) {
    setText(typed);
    if (!typed) props.onFind(by, "");
  }

  return (
    <form class="toolbar find" role="search" aria-label="Find a message" onSubmit={submit}>
      <select aria-label="Find by" value={by} onChange={(event) => setBy(event.currentTarget.value as typeof by)}>
        {Object.entries(kinds).map(([kind, label]) => (
          <option key={kind} value={kind}>
            {label}
          </option>
        ))}
      </select>
      <input
        type="search"
        aria-label="What to find"
        placeholder={examples[by]}
        pattern={by === "attribute" ? "[^=]+=.+" : ".*"}
        title={examples[by]}
        value={text}
        onInput={(event) => type(event.currentTarget.value)}
      />
      <button>Find</button>
    </form>
  );
}

export function Finds({ queue, query, onActed }: { queue: string; query: Query; onActed: OnActed }) {
  const [, setEverywhere] = useParameter("everywhere");
  const { search, running, goOn, stop } = useSearch(queue, query);
  const { messages, searched, toSearch = 0, ended, error, unreadable, elsewhere = [], forbidden = [] } = search;
  const total = Math.max(searched, toSearch);
  return (
    <>
      <Problem
        error={
          error &&
          explain(error, [
            { name: "id", label: "The id" },
            { name: "contains", label: "The text" },
          ])
        }
      />
      {messages.map((message) => (
        <MessageItem
          key={`${message.queue} ${message.id}`}
          {...{ message, queue, onActed }}
          now={search.now}
          alone={!!query.id}
        />
      ))}
      {ended && !messages.length && <Empty title="No message matches">Letter case counts in a text or a value.</Empty>}
      {(!error || searched > 0) && (
        <div class="searched">
          <span role="status" class="muted">
            {ended ? `Searched ${counted(searched, "message")}` : `Searched ${count(searched)} of ${count(total)}`}
            {query.everywhere && ", here and in its dead letters and consumer groups"}
            {!!unreadable && `. The server cannot read ${count(unreadable)} more`}
            {ended && forbidden.length > 0 && `. This key may not look in ${forbidden.join(", ")}`}
          </span>
          {!ended && <button onClick={running ? stop : goOn}>{running ? "Stop" : "Search on"}</button>}
          {ended && elsewhere.length > 0 && (
            <button onClick={() => setEverywhere("true")}>Look in {elsewhere.join(", ")} too</button>
          )}
          {!ended && <progress aria-label="Messages searched" value={searched} max={total || 1} />}
        </div>
      )}
    </>
  );
}

// A search through a queue's messages. The server keeps nothing between pages, so it ends when no more are asked for.

import { useEffect, useState } from "preact/hooks";

import { get, type Query, route } from "./client";
import type { MessagePage } from "./types";

const findsAtATime = 20;

export interface Search extends MessagePage {
  searched: number;
  ended: boolean;
  error?: Error;
}

const unbegun: Search = { now: 0, messages: [], searched: 0, ended: false };

// It pauses after every few finds. Give the component a new key for a new search.
export function useSearch(queue: string, query: Query) {
  const [search, setSearch] = useState(unbegun);
  const [wanted, setWanted] = useState(findsAtATime);
  const missing = wanted - search.messages.length;
  const running = missing > 0 && !search.ended && !search.error;

  useEffect(() => {
    if (!running) return;
    const ended = new AbortController();
    const target = route(["queues", queue, "messages"], { ...query, after: search.next, limit: missing });
    get<MessagePage>(target, ended.signal).then(
      (page) =>
        ended.signal.aborted ||
        setSearch({
          ...search,
          ...page,
          messages: [...search.messages, ...page.messages],
          searched: search.searched + (page.searched ?? 0),
          unreadable: (search.unreadable ?? 0) + (page.unreadable ?? 0),
          ended: !page.next,
        }),
      (error: Error) => ended.signal.aborted || setSearch({ ...search, error }),
    );
    return () => ended.abort();
  }, [search, running]);

  function goOn() {
    setSearch({ ...search, error: undefined });
    setWanted(search.messages.length + findsAtATime);
  }

  return { search, running, goOn, stop: () => setWanted(0) };
}

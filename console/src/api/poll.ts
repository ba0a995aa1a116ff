import { useEffect, useState } from "preact/hooks";

import { get, KeyError } from "./client";

const pollMillis = 2000;

// A slow answer is asked for less often, so that an open tab keeps the server busy a fifth of the time at most.
const restPerWork = 4;

export const keyRefused = new EventTarget();

interface Loaded<Answer> {
  target?: string;
  data?: Answer;
  error?: Error;
}

// Keeps the answer of an admin route fresh while the tab shows. The last answer stays until the next one comes, and
// is `stale` if that was for another target.
export function usePoll<Answer>(target: string, { once = false, everyMillis = pollMillis } = {}) {
  const [loaded, setLoaded] = useState<Loaded<Answer>>({});
  const [round, setRound] = useState(0);

  useEffect(() => {
    const ended = new AbortController();
    let timer: number | undefined;

    async function load() {
      const started = performance.now();
      try {
        const data = await get<Answer>(target, ended.signal);
        if (ended.signal.aborted) return;
        setLoaded({ target, data });
      } catch (error) {
        if (ended.signal.aborted) return;
        if (error instanceof KeyError) keyRefused.dispatchEvent(new Event("refused"));
        setLoaded((last) => ({ target, data: last.target === target ? last.data : undefined, error: error as Error }));
      }
      if (!once) timer = setTimeout(loadOnceShown, Math.max(everyMillis, restPerWork * (performance.now() - started)));
    }

    function loadOnceShown() {
      if (!document.hidden) return void load();
      document.addEventListener("visibilitychange", loadOnceShown, { once: true, signal: ended.signal });
    }

    void load();
    return () => {
      ended.abort();
      clearTimeout(timer);
    };
  }, [target, round, once, everyMillis]);

  return { ...loaded, stale: loaded.target !== target, refresh: () => setRound((last) => last + 1) };
}

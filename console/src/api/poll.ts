import { useEffect, useMemo, useState } from "preact/hooks";

import { Reports } from "../store";
import { get, KeyError, Unavailable } from "./client";

const pollMillis = 2000;
const overdueMillis = 4000;

// A slow answer is asked for less often, so that an open tab keeps the server busy a fifth of the time at most.
const restPerWork = 4;

export const keyRefused = new EventTarget();

// The polls that are getting no answer, each with the time of the one that it still shows.
export const outages = new Reports<{ reason: string; loadedAt?: number }>();

interface Loaded<Answer> {
  target?: string;
  data?: Answer;
  loadedAt?: number;
  error?: Error; // A refusal.
  outage?: string;
}

interface PollOptions<Answer> {
  once?: boolean; // Stops at the first answer or refusal.
  everyMillis?: number;
  read?: (target: string, signal: AbortSignal) => Promise<Answer>; // For what is not a GET of the admin API.
}

// Keeps the answer of an admin route fresh while the tab shows. The last answer stays until the next one comes, and
// is `stale` if that was for another target. It tries again throughout an outage, which the page's banner reports.
export function usePoll<Answer>(target: string, options: PollOptions<Answer> = {}) {
  const { once = false, everyMillis = pollMillis, read = get } = options;
  const [loaded, setLoaded] = useState<Loaded<Answer>>({});
  const [round, setRound] = useState(0);

  useEffect(() => {
    const ended = new AbortController();
    let timer: number | undefined;
    let lastWorkMillis = 0;

    async function attempt(): Promise<Loaded<Answer>> {
      try {
        return { data: await read(target, ended.signal), loadedAt: Date.now() };
      } catch (error) {
        return error instanceof Unavailable ? { outage: error.message } : { error: error as Error };
      }
    }

    async function load() {
      const started = performance.now();
      timer = setTimeout(
        () => setLoaded((last) => ({ outage: "The server is slow to answer.", ...last })),
        overdueMillis,
      );
      const outcome = await attempt();
      if (ended.signal.aborted) return;
      clearTimeout(timer);
      if (outcome.error instanceof KeyError) keyRefused.dispatchEvent(new Event("refused"));
      setLoaded((last) => ({ ...(outcome.outage && last.target === target && last), target, ...outcome }));
      if (once && !outcome.outage) return;

      // It takes two slow answers to slow the polls, so that they are as quick as before once a stall is over.
      const workMillis = outcome.outage ? 0 : performance.now() - started;
      const rest = restPerWork * Math.min(workMillis, lastWorkMillis);
      lastWorkMillis = workMillis;
      timer = setTimeout(loadOnceShown, Math.max(outcome.outage ? pollMillis : everyMillis, rest));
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

  const { outage, loadedAt } = loaded;
  outages.useReport(useMemo(() => (outage ? { reason: outage, loadedAt } : undefined), [outage, loadedAt]));
  return { ...loaded, stale: loaded.target !== target, refresh: () => setRound((last) => last + 1) };
}

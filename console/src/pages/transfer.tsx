// Export and import, in the format of `sluice export`. docs/moving.md describes it.

import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { change, get, route } from "../api/client";
import type { Message, MessagePage, QueueInFull } from "../api/types";
import { counted, size } from "../format";
import { DialogButton, Field, type Values } from "../ui/forms";
import { announce } from "../ui/notices";

const exportBytesMax = 2 ** 30; // The browser holds the whole file until it is saved.
const lineCharactersMax = 7 * 2 ** 20;
const batchMessagesMax = 100;
const batchCharactersMax = 256 * 2 ** 10;
const throttledPauseMillis = 250;

const exportedMembers = "id channel body attributes traceHeader deduplicationId state receives sentAt deadLetterOf";

interface Line {
  number: number;
  characters: number;
  message: unknown;
}

interface Imported {
  imported: number;
  refused?: { code: string; message: string };
}

// A long job's progress, with a button that stops it. Closing the dialog stops it too.
function useJob() {
  const [progress, setProgress] = useState<string>();
  const stopped = useRef(false);
  const stop = useRef(() => void (stopped.current = true)).current;

  async function run(work: (report: (progress: string) => void) => Promise<void>) {
    stopped.current = false;
    try {
      await work((text) => {
        if (stopped.current) throw new Error("Stopped.");
        setProgress(text);
      });
    } finally {
      setProgress(undefined);
    }
  }
  return { run, status: <JobStatus progress={progress} stop={stop} /> };
}

function JobStatus({ progress, stop }: { progress: string | undefined; stop: () => void }) {
  useLayoutEffect(() => stop, []);
  return progress ? (
    <p class="muted">
      {progress}…{" "}
      <button type="button" onClick={stop}>
        Stop
      </button>
    </p>
  ) : null;
}

function exportedLine(message: Message): string {
  const line = Object.fromEntries(exportedMembers.split(" ").map((name) => [name, message[name as keyof Message]]));
  const dueAt = message.state === "delayed" && message.receives === 0 ? message.hiddenUntil : undefined;
  return `${JSON.stringify({ ...line, dueAt })}\n`;
}

function save(file: Blob, name: string) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function Export({ queue }: { queue: QueueInFull }) {
  const job = useJob();

  async function download(selector: string, report: (progress: string) => void) {
    const only = { [selector.endsWith("*") ? "prefix" : "channel"]: selector };
    let [file, written, unreadable] = [new Blob(), 0, 0];
    let after: string | undefined;
    do {
      report(`Read ${counted(written, "message")}`);
      const target = route(["queues", queue.name, "messages"], { ...only, limit: 100, after });
      const page = await get<MessagePage>(target);
      file = new Blob([file, ...page.messages.map(exportedLine)], { type: "application/jsonl" });
      if (file.size > exportBytesMax) throw new Error(`It is over ${size(exportBytesMax)}. Use sluice export.`);
      written += page.messages.length;
      unreadable += page.unreadable ?? 0;
      after = page.next;
    } while (after);
    save(file, `${queue.name.replaceAll(":", "-")}.jsonl`);
    if (unreadable) throw new Error(`The file lacks ${counted(unreadable, "message")} that the server cannot read.`);
    announce(`Exported ${counted(written, "message")}`);
  }

  const submit = ({ selector = "" }: Values) => job.run((report) => download(selector, report));
  return (
    <DialogButton label="Export" title={`Export ${queue.name}`} verb="Download" onSubmit={submit}>
      <p>This saves its messages as JSON lines, whether ready, delayed or in flight. It changes none of them.</p>
      <Field
        label="Only these channels"
        name="selector"
        initial={queue.limitedTo?.receive?.[0]}
        hint="A channel's id, or a prefix followed by *. Leave it empty for all."
      />
      {job.status}
    </DialogButton>
  );
}

// Gives at most one line that is over the limit, as its last.
async function* textLines(file: File): AsyncGenerator<string> {
  const reader = file
    .stream()
    .pipeThrough(new TextDecoderStream("utf-8", { fatal: true }))
    .getReader();
  let rest = "";
  while (rest.length <= lineCharactersMax) {
    const { done, value } = await reader.read().catch(() => {
      throw new Error("The file cannot be read as UTF-8 text.");
    });
    if (done) break;
    // A final CR waits, since the next piece may begin with its LF.
    const lines = (rest + value).split(/\r\n|\n|\r(?!$)/);
    rest = lines.pop()!;
    yield* lines;
  }
  yield rest;
}

function parseLine(text: string, number: number): Line {
  try {
    const message = JSON.parse(text) as { body?: unknown } | null;
    if (typeof message?.body === "string") return { number, characters: text.length, message };
  } catch {
    throw new Error(`Line ${number} is not one whole JSON object.`);
  }
  throw new Error(`Line ${number} is not a message with a body.`);
}

async function* batchesIn(file: File, first: number): AsyncGenerator<Line[]> {
  let [batch, characters, number] = [[] as Line[], 0, 0];
  for await (const text of textLines(file)) {
    number += 1;
    if (text.length > lineCharactersMax) throw new Error(`Line ${number} is over the limit of 7 MiB.`);
    if (number < first || !text.trim()) continue;
    const line = parseLine(text.trim(), number); // Trimming takes a byte-order mark too.
    if (batch.length === batchMessagesMax || (batch.length > 0 && characters + line.characters > batchCharactersMax)) {
      yield batch;
      [batch, characters] = [[], 0];
    }
    batch.push(line);
    characters += line.characters;
  }
  if (batch.length > 0) yield batch;
}

async function upload(queue: string, file: File, first: number, report: (progress: string) => void) {
  let [total, imported, next, doubt] = [0, 0, first, ""];
  try {
    for await (const batch of batchesIn(file, first)) report(`Checked ${counted((total += batch.length), "line")}`);
    for await (let batch of batchesIn(file, first)) {
      while (batch.length > 0) {
        report(`Imported ${imported} of ${counted(total, "message")}`);
        const last = batch.at(-1)!.number;
        doubt = `, and perhaps some of lines ${next} to ${last}`;
        const messages = batch.map(({ message }) => message);
        const answer = (await change("POST", route(["queues", queue, "messages"]), { messages })) as Imported;
        batch = batch.slice(answer.imported);
        [imported, next, doubt] = [imported + answer.imported, batch[0]?.number ?? last + 1, ""];
        if (!answer.refused) break;
        if (answer.refused.code !== "RequestThrottled") throw new Error(`Line ${next}: ${answer.refused.message}`);
        await new Promise((resume) => setTimeout(resume, throttledPauseMillis));
      }
    }
  } catch (failure) {
    const cause = (failure as Error).message.replace(/\.?$/, ".");
    const standing = `Imported ${counted(imported, "message")}${doubt}. To resume, start at line ${next}.`;
    throw new Error(`${cause} ${imported || doubt ? standing : "Nothing was imported."}`);
  }
  announce(`Imported ${counted(imported, "message")}`);
}

function Import({ queue, onDone }: { queue: QueueInFull; onDone: () => void }) {
  const job = useJob();
  const input = useRef<HTMLInputElement>(null);

  async function submit({ first = "" }: Values) {
    if (!/^[1-9]\d*$/.test(first.trim())) throw new Error("The line to start at must be a whole number from 1.");
    await job.run((report) => upload(queue.name, input.current!.files![0]!, Number(first), report)).finally(onDone);
  }

  return (
    <DialogButton label="Import" title={`Import into ${queue.name}`} verb="Import" onSubmit={submit}>
      <p>This adds the messages of an export, in order. They get new ids, and count as never received.</p>
      <div class="field">
        <label for="imported-file">File</label>
        <input id="imported-file" ref={input} type="file" required />
      </div>
      <Field label="Start at line" name="first" initial="1" numeric />
      {job.status}
    </DialogButton>
  );
}

export function Transfer({ queue, onDone }: { queue: QueueInFull; onDone: () => void }) {
  const mayImport = queue.kind === "queue" ? queue.may.send : queue.kind !== "subscription" && queue.may.manage;
  return (
    <>
      {queue.may.receive && <Export queue={queue} />}
      {mayImport && <Import queue={queue} onDone={onDone} />}
    </>
  );
}

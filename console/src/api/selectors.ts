import type { Selector } from "./types";

export function parseSelector(text: string): Selector {
  return text.endsWith("*") ? { prefix: text } : { channel: text || undefined };
}

// Whether a selector, which is a channel's id or a prefix and *, matches a channel or all that start with a prefix.
export function encloses(selector: string, text: string): boolean {
  return selector.endsWith("*") ? text.startsWith(selector.slice(0, -1)) : text === selector;
}

// `limit` is a member of a queue's limitedTo, and absent where the grant is on the whole queue.
export function isWithin(limit: string[] | undefined, channel: string): boolean {
  return !limit || (channel !== "" && limit.some((selector) => encloses(selector, channel)));
}

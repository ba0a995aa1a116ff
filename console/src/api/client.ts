import { encode, type Key, sign } from "./signature";

type Query = Record<string, string | number | undefined>;

const keyItem = "sluice.key";
const keyErrors = ["MissingAuthenticationToken", "InvalidClientTokenId", "SignatureDoesNotMatch"];

// The server has turned down the key, or the lack of one.
export class KeyError extends Error {}

export class NoSuchQueue extends Error {}

// The key lasts as long as the tab, and its secret is never sent.
export function storeKey(key: Key | undefined) {
  if (key) sessionStorage.setItem(keyItem, JSON.stringify(key));
  else sessionStorage.removeItem(keyItem);
}

async function readAnswer<Answer>(response: Response): Promise<Answer> {
  const text = await response.text();
  if (response.ok) return JSON.parse(text || "{}") as Answer;
  if (!response.headers.get("content-type")?.includes("json")) throw new Error(text || `HTTP ${response.status}`);
  const { code = "", message } = JSON.parse(text) as { code?: string; message: string };
  if (keyErrors.includes(code)) throw new KeyError(message);
  throw code === "NoSuchQueue" ? new NoSuchQueue(message) : new Error(message);
}

async function request<Answer>(
  method: string,
  target: string,
  headers: Record<string, string>,
  input?: object,
  signal?: AbortSignal,
): Promise<Answer> {
  const url = new URL(target, location.origin);
  const body = input && JSON.stringify(input);
  const key = JSON.parse(sessionStorage.getItem(keyItem) ?? "null") as Key | null;
  const signed = key ? sign(key, method, url, headers, body ?? "") : headers;
  const response = await fetch(url, { method, headers: signed, body, signal }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  return readAnswer(response);
}

// An admin route with its query. Empty parameters are left out.
export function route(segments: string[], query: Query = {}): string {
  const given = Object.keys(query).filter((name) => query[name]);
  const search = given.sort().map((name) => `${name}=${encode(String(query[name]))}`);
  return `/admin/v1/${segments.map(encode).join("/")}${search.length ? "?" : ""}${search.join("&")}`;
}

export function get<Answer>(target: string, signal?: AbortSignal): Promise<Answer> {
  return request("GET", target, {}, undefined, signal);
}

export function change(method: "POST" | "PATCH" | "DELETE", target: string, input?: object): Promise<unknown> {
  return request(method, target, input ? { "content-type": "application/json" } : {}, input);
}

// A queue's bare name does for its URL.
export function sqs<Answer>(action: string, input: object): Promise<Answer> {
  const headers = { "content-type": "application/x-amz-json-1.0", "x-amz-target": `AmazonSQS.${action}` };
  return request("POST", "/", headers, input);
}

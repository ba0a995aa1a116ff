// Signature Version 4. The hashes are a library's, since WebCrypto is missing on plain HTTP to another machine.

import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";

export interface Key {
  id: string;
  secret: string;
}

const digest = (text: string) => bytesToHex(sha256(utf8ToBytes(text)));
const mac = (key: Uint8Array, text: string): Uint8Array => hmac(sha256, key, utf8ToBytes(text));

export function encode(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

// `url`'s query is already sorted and encoded, and the headers' names are in lower case.
export function sign(
  key: Key,
  method: string,
  url: URL,
  headers: Record<string, string>,
  body: string,
  service = "sqs",
) {
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  const signed: Record<string, string> = { ...headers, host: url.host, "x-amz-date": time };
  const names = Object.keys(signed).sort();
  const request = [
    method,
    url.pathname.split("/").map(encode).join("/"),
    url.search.slice(1),
    ...names.map((name) => `${name}:${signed[name]}`),
    "",
    names.join(";"),
    digest(body),
  ];
  const scope = [time.slice(0, 8), "us-east-1", service, "aws4_request"]; // The server takes any region.
  const claim = ["AWS4-HMAC-SHA256", time, scope.join("/"), digest(request.join("\n"))].join("\n");
  const signature = bytesToHex([...scope, claim].reduce<Uint8Array>(mac, utf8ToBytes(`AWS4${key.secret}`)));
  const credential = [key.id, ...scope].join("/");
  return {
    ...headers,
    "x-amz-date": time,
    authorization: `AWS4-HMAC-SHA256 Credential=${credential}, SignedHeaders=${names.join(";")}, Signature=${signature}`,
  };
}

// The page is named after the #, so the server has one file to serve, and a link or a reload keeps its place.

import { useEffect, useState } from "preact/hooks";

export function queueLink(name: string, tab = "", channel = ""): string {
  const query = channel && `?${new URLSearchParams({ channel })}`;
  return `#/queues/${name}${tab && `/${tab}`}${query}`;
}

export function useLocation() {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  const [path = "", query] = hash.split("?");
  const [, section = "", queue = "", tab = ""] = path.split("/");
  return { section, queue, tab, channel: new URLSearchParams(query).get("channel") ?? "" };
}

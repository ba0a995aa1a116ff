// The page and its view are named after the #, so the server has one file to serve, and a link or a reload keeps both.

import { Store } from "./store";

export const address = new Store(location.hash);
addEventListener("hashchange", () => address.set(location.hash));

function parse(hash: string) {
  const mark = `${hash}?`.indexOf("?");
  return { path: hash.slice(0, mark) || "#/", query: new URLSearchParams(hash.slice(mark + 1)) };
}

// Or a topic's or a subscription's, whose names start with @.
export function queueLink(name: string, tab = "", channel = ""): string {
  const query = channel && `?${new URLSearchParams({ channel })}`;
  return `#/${name.startsWith("@") ? "topics" : "queues"}/${name}${tab && `/${tab}`}${query}`;
}

export function useLocation() {
  const { path } = parse(address.use());
  const [, section = "", queue = "", tab = ""] = path.split("/");
  return { section, queue, tab };
}

// Each value of a parameter of the address. A change is no step in the history, so Back leaves the page.
export function useParameters(name: string): [string[], (values: string[]) => void] {
  const drawn = parse(address.use());

  function set(values: string[]) {
    const { path, query } = parse(location.hash);
    if (path !== drawn.path) return; // A late change must not land on the next page.
    query.delete(name);
    for (const value of values) query.append(name, value);
    history.replaceState(null, "", `${path}${query.size ? "?" : ""}${query}`);
    address.set(location.hash);
  }

  return [drawn.query.getAll(name), set];
}

// A filter or an order, kept in the address. With `choices`, it is one of their keys, and by default the first.
export function useParameter(name: string, choices?: object): [string, (value: string) => void] {
  const [[given], set] = useParameters(name);
  const usual = Object.keys(choices ?? {})[0] ?? "";
  const value = given !== undefined && (!choices || Object.hasOwn(choices, given)) ? given : usual;
  return [value, (chosen) => set(chosen === usual ? [] : [chosen])];
}

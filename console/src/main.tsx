import { render } from "preact";
import { useEffect, useState } from "preact/hooks";

import { get, KeyError, route, storeKey } from "./api/client";
import { keyRefused } from "./api/poll";
import type { Server } from "./api/types";
import { useLocation } from "./location";
import { AuditPage } from "./pages/audit";
import { KeysPage } from "./pages/keys";
import { NodesPage } from "./pages/nodes";
import { QueuePage } from "./pages/queue";
import { QueuesPage } from "./pages/queues";
import { SignIn } from "./pages/sign-in";
import { Problem, Toasts } from "./ui/notices";

const themeItem = "sluice.theme";
const administratorSections = new Map([
  ["nodes", "Nodes"],
  ["keys", "Keys"],
]);

function useTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const [chosen, setChosen] = useState(localStorage.getItem(themeItem));
  const [systemDark, setSystemDark] = useState(system.matches);
  useEffect(() => system.addEventListener("change", (event) => setSystemDark(event.matches)), []);
  const theme = chosen ?? (systemDark ? "dark" : "light");
  const other = theme === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = theme;

  // Choosing what the system has goes back to following it.
  function toggle() {
    const follows = (other === "dark") === systemDark;
    if (follows) localStorage.removeItem(themeItem);
    else localStorage.setItem(themeItem, other);
    setChosen(follows ? null : other);
  }
  return { other, toggle };
}

function Console() {
  const [server, setServer] = useState<Server>();
  const [error, setError] = useState<Error>();
  const { section, queue, tab, channel } = useLocation();
  const theme = useTheme();

  const connect = () => get<Server>(route(["server"])).then(setServer);
  useEffect(() => {
    connect().catch(setError);
    keyRefused.addEventListener("refused", signOut);
  }, []);
  useEffect(() => {
    document.title = `${queue || (administratorSections.get(section) ?? (section === "audit" ? "Audit trail" : "Queues"))} · Sluice`;
  }, [section, queue]);

  function signOut() {
    storeKey(undefined);
    setServer(undefined);
    setError(new KeyError());
  }

  function page() {
    if (!server) return error instanceof KeyError ? <SignIn connect={connect} /> : <Problem error={error} />;
    if (section === "audit") return <AuditPage queue={queue} />;
    if (section === "nodes") return <NodesPage server={server} />;
    if (section === "keys") return <KeysPage server={server} connect={connect} />;
    if (queue) return <QueuePage key={queue} server={server} name={queue} tab={tab} channel={channel} />;
    return <QueuesPage server={server} />;
  }

  return (
    <>
      <header>
        <a class="brand" href="#/">
          <img src="/console/icon.svg" alt="" />
          <span>Sluice</span>
        </a>
        <nav aria-label="Sections">
          {server && (
            <a href="#/" aria-current={section !== "audit" && !administratorSections.has(section) && "page"}>
              Queues
            </a>
          )}
          {server && (
            <a href="#/audit" aria-current={section === "audit" && "page"}>
              Audit
            </a>
          )}
          {server?.administrator &&
            [...administratorSections].map(([name, label]) => (
              <a key={name} href={`#/${name}`} aria-current={section === name && "page"}>
                {label}
              </a>
            ))}
        </nav>
        <button class="quiet" aria-label={`Use the ${theme.other} theme`} onClick={theme.toggle}>
          {theme.other === "dark" ? "Dark" : "Light"}
        </button>
        {server?.key && (
          <button class="quiet" onClick={signOut}>
            Sign out<span class="wide"> {server.key}</span>
          </button>
        )}
      </header>
      <main>{page()}</main>
      <Toasts />
    </>
  );
}

render(<Console />, document.body.appendChild(document.createElement("div")));

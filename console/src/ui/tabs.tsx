import { queueLink } from "../location";

export type Tab = [id: string, label: string, shown: boolean];

// The tab that the address names, or else the first.
export const openTab = (tabs: Tab[], wanted: string) =>
  tabs.some(([id, , shown]) => shown && id === wanted) ? wanted : "";

interface TabsProps {
  label: string;
  name: string; // Of the queue, topic or subscription.
  tabs: Tab[];
  open: string;
}

export function Tabs({ label, name, tabs, open }: TabsProps) {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(
        ([id, text, shown]) =>
          shown && (
            <a key={id} href={queueLink(name, id)} aria-current={id === open && "page"}>
              {text}
            </a>
          ),
      )}
    </nav>
  );
}

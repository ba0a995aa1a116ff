import { route } from "../api/client";
import { usePoll } from "../api/poll";
import type { Layout, Server } from "../api/types";
import { counted, duration, size } from "../format";
import { Problem, Waiting } from "../ui/notices";

function NodeCard({ title, state, shards }: { title: string; state: string; shards: Layout["shards"] }) {
  return (
    <section class="card padded" aria-label={title}>
      <h2>
        {title} <span class={`badge ${state === "serving" ? "good" : "warning"}`}>{state}</span>
      </h2>
      <ul class="shards">
        {shards.map((shard) => (
          <li key={shard.id}>
            <strong>Shard {shard.id}</strong> <small>{counted(shard.partitions, "partition")}</small>
          </li>
        ))}
        {!shards.length && <li class="muted">No shards</li>}
      </ul>
    </section>
  );
}

function DatabaseCard({ answering, silentMillis }: NonNullable<Layout["database"]>) {
  return (
    <section class="card padded" aria-label="Database">
      <h2>
        Database <span class={`badge ${answering ? "good" : "bad"}`}>{answering ? "answering" : "not answering"}</span>
      </h2>
      {!answering && (
        <p class="problem" role="alert">
          This node has not heard from the database for {duration(silentMillis)}, and serves no queue until it does. The
          nodes and shards below are as it last saw them.
        </p>
      )}
    </section>
  );
}

const memoryUses: Record<string, string> = {
  index: "Messages and channels",
  catalog: "Queues, rules and keys",
  cache: "Recent bodies",
  writes: "Unfinished writes",
  buffers: "Requests and answers",
  connections: "Connections and polls",
  history: "History of figures",
};

function MemoryCard({ memory }: { memory: Layout["memory"] }) {
  return (
    <section class="card padded" aria-label="Memory">
      <h2>
        Memory of this node{" "}
        <small class="muted">
          {size(memory.residentBytes)} of {size(memory.boundBytes)}
        </small>
      </h2>
      <ul class="shards memory">
        {memory.uses.map(({ name, usedBytes, limitBytes }) => (
          <li key={name}>
            <strong>{memoryUses[name] ?? name}</strong>
            <meter aria-label={memoryUses[name] ?? name} value={usedBytes} max={limitBytes} />
            <small>
              {size(usedBytes)} of {size(limitBytes)}
            </small>
          </li>
        ))}
      </ul>
    </section>
  );
}

export function NodesPage({ server }: { server: Server }) {
  const { data, error } = usePoll<Layout>(route(["nodes"]));
  const shardsOf = (node?: string) => data?.shards.filter((shard) => shard.node === node) ?? [];
  return (
    <>
      <div class="title">
        <h1>Nodes</h1>
        <span class="muted">
          Sluice {server.version}, account {server.account}, {server.region}
        </span>
      </div>
      <Problem error={error} />
      {!data && <Waiting error={error} />}
      {data?.database && <DatabaseCard {...data.database} />}
      {shardsOf().length > 0 && <NodeCard title="Without a node" state="unavailable" shards={shardsOf()} />}
      {data?.nodes.map(({ address, state }) => (
        <NodeCard
          key={address}
          title={address}
          state={data.database?.answering === false ? "unknown" : state}
          shards={shardsOf(address)}
        />
      ))}
      {data && <MemoryCard memory={data.memory} />}
    </>
  );
}

import { route } from "../api/client";
import { usePoll } from "../api/poll";
import type { Layout, Server } from "../api/types";
import { counted } from "../format";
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
      {shardsOf().length > 0 && <NodeCard title="Without a node" state="unavailable" shards={shardsOf()} />}
      {data?.nodes.map(({ address, state }) => (
        <NodeCard key={address} title={address} state={state} shards={shardsOf(address)} />
      ))}
    </>
  );
}

import { useState } from "preact/hooks";

import { change, route, storeKey } from "../api/client";
import { grantKinds } from "../api/model";
import { usePoll } from "../api/poll";
import type { AccessKey, AccessKeys, Server } from "../api/types";
import { moment } from "../format";
import { useParameter } from "../location";
import { DialogButton, Field, Search, type Values } from "../ui/forms";
import { announce, Empty, Problem, Waiting } from "../ui/notices";
import { useSteadyRows } from "../ui/steady";
import { Pager, Table, usePages } from "../ui/table";

type CreatedKey = AccessKey & { secret: string };

const pageSize = 50;
const columns: [string, string?][] = [["Key"], ["Grants"], ["Created", "wide"], ["Expires", "wide"], ["Action"]];

const capitalized = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);

// A channel's id may hold a space or a comma, but no line break.
const linesOf = (text = "") => text.split(/\r?\n/).flatMap((line) => line.trim() || []);

function CreateKey({ onDone }: { onDone: (key: CreatedKey) => Promise<void> }) {
  async function create(values: Values) {
    const given = (name: string) => values[name]?.trim() || undefined;
    const key = {
      id: given("id"),
      expires: given("expires"),
      account: given("account"),
      ociPublicKey: given("ociPublicKey"),
      grants: Object.fromEntries(grantKinds.map(({ name }) => [name, linesOf(values[name])])),
    };
    await onDone((await change("POST", route(["keys"]), key)) as CreatedKey);
  }

  return (
    <DialogButton label="Create key" title="Create a key" verb="Create" onSubmit={create} primary>
      <div class="fields">
        <Field label="Id" name="id" placeholder="A random one" />
        <Field label="Expires" name="expires" placeholder="Never" hint="Such as 90d, 12h or 2031-01-31" />
      </div>
      <p class="muted">Give one grant on each line, such as orders, replies-*, orders~acme/* or * alone.</p>
      <div class="fields">
        {grantKinds.map(({ name, help }) => (
          <Field key={name} label={capitalized(name)} name={name} hint={help} multiline />
        ))}
      </div>
      <details>
        <summary>OCI and policies</summary>
        <div class="fields">
          <Field label="OCI public key" name="ociPublicKey" hint="RSA, in PEM" multiline />
          <Field label="Account" name="account" placeholder="The server's" hint="For queue policies to name" />
        </div>
      </details>
    </DialogButton>
  );
}

function Secret({ created, onDismiss }: { created: CreatedKey; onDismiss: () => void }) {
  return (
    <section class="card padded" aria-label="New key">
      <h2>The secret of {created.id}</h2>
      <p>
        <code>{created.secret}</code>
      </p>
      {created.ociFingerprint && <p class="muted">Its OCI fingerprint is {created.ociFingerprint}.</p>}
      <p class="muted">Copy it now. It is never shown again.</p>
      <div class="actions">
        <button onClick={onDismiss}>Done</button>
      </div>
    </section>
  );
}

function KeyRow({ entry, gone, onRevoked }: { entry: AccessKey; gone: boolean; onRevoked: () => void }) {
  const grants = Object.entries(entry.grants);

  async function revoke() {
    await change("DELETE", route(["keys", entry.id]));
    announce(`Revoked ${entry.id}`);
    onRevoked();
  }

  return (
    <tr class={gone ? "gone" : ""}>
      <th scope="row">
        {entry.id} {entry.state !== "active" && <span class="badge warning">{entry.state}</span>}
      </th>
      <td class="grants">
        {grants.map(([kind, texts]) => (
          <div key={kind}>
            <span class="muted">{kind}</span> <bdi>{texts.join(", ")}</bdi>
          </div>
        ))}
        {!grants.length && <span class="muted">none</span>}
        {entry.expiresAt && <div class="muted narrow">until {moment(entry.expiresAt)}</div>}
      </td>
      <td class="wide">{entry.createdAt ? moment(entry.createdAt) : "–"}</td>
      <td class="wide">{entry.expiresAt ? moment(entry.expiresAt) : "never"}</td>
      <td>
        {entry.source === "config" ? (
          <span class="muted">in the config file</span>
        ) : (
          <DialogButton label="Revoke" title={`Revoke ${entry.id}?`} verb="Revoke" onSubmit={revoke} destructive>
            <p>It stops working on every node, for its waiting polls and STOMP sessions too. It cannot be undone.</p>
          </DialogButton>
        )}
      </td>
    </tr>
  );
}

export function KeysPage({ server, connect }: { server: Server; connect: () => Promise<void> }) {
  const [search, setSearch] = useParameter("search");
  const [created, setCreated] = useState<CreatedKey>();
  const pages = usePages(search);
  const target = route(["keys"], { search, limit: pageSize, after: pages.after });
  // An unsigned poll that crossed the creation of the first key would leave this page, and lose the secret.
  const { data, error, stale, refresh, target: listed } = usePoll<AccessKeys>(target, { once: !server.key });
  const rows = useSteadyRows(data?.keys ?? [], ({ source, id }) => `${source} ${id}`, listed);

  async function show(key: CreatedKey) {
    setCreated(key);
    if (!server.key) {
      storeKey({ id: key.id, secret: key.secret });
      await connect();
    }
    refresh();
  }

  function listing() {
    if (!data) return <Waiting error={error} />;
    if (rows.length) {
      return (
        <Table label="Keys" columns={columns} stale={stale}>
          {rows.map(({ row, key, gone }) => (
            <KeyRow key={key} entry={row} gone={gone} onRevoked={refresh} />
          ))}
        </Table>
      );
    }
    if (search || pages.after) return <Empty title="No key matches" />;
    return <Empty title="No keys yet">The first one turns authentication on. It must manage *, with no expiry.</Empty>;
  }

  return (
    <>
      <div class="title">
        <h1>Keys</h1>
        <div class="actions">
          <CreateKey onDone={show} />
        </div>
      </div>
      <Problem error={error} />
      {created && <Secret created={created} onDismiss={() => setCreated(undefined)} />}
      <section class="card">
        <div class="toolbar">
          <Search label="Find a key" value={search} onChange={setSearch} />
        </div>
        {listing()}
        <Pager pages={pages} next={data?.next} />
      </section>
    </>
  );
}

import { KeyError, storeKey } from "../api/client";
import { Field, FieldError, Form, type Values } from "../ui/forms";

export function SignIn({ connect }: { connect: () => Promise<void> }) {
  async function tryKey(id: string, secret: string) {
    storeKey({ id, secret });
    try {
      await connect();
    } catch (error) {
      storeKey(undefined);
      // A secret may have spaces around it, but they are far more likely to come from a paste.
      if (!(error instanceof KeyError) || secret === secret.trim()) throw error;
      await tryKey(id, secret.trim());
    }
  }

  async function signIn({ id = "", secret = "" }: Values) {
    if (!/^[\w.@-]+$/.test(id)) throw new FieldError("id", "A key's id has only letters, digits and - _ . @");
    await tryKey(id, secret);
  }

  return (
    <section class="card padded sign-in">
      <h1>Sign in</h1>
      <p class="muted">Use one of this server's keys. Its secret stays in this tab, and is never sent.</p>
      <Form verb="Sign in" onSubmit={signIn}>
        <Field label="Key id" name="id" required />
        <Field label="Secret" name="secret" required secret />
      </Form>
    </section>
  );
}

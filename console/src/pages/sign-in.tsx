import { storeKey } from "../api/client";
import { Field, Form, type Values } from "../ui/forms";

export function SignIn({ connect }: { connect: () => Promise<void> }) {
  async function signIn({ id = "", secret = "" }: Values) {
    if (!/^[\w.@-]+$/.test(id.trim())) throw new Error("A key's id has only letters, digits and - _ . @");
    storeKey({ id: id.trim(), secret });
    try {
      await connect();
    } catch (error) {
      storeKey(undefined);
      throw error;
    }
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

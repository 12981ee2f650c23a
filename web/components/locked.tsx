import { KeyRound } from "lucide-react";
import { Button } from "./button.tsx";
import { Field } from "./field.tsx";
import { Notice } from "./notice.tsx";

/** The form goes to this same page with `?token=`, which the server trades for its cookie. */
export function Locked() {
  const wasRefused = new URLSearchParams(location.search).has("token");
  return (
    <main className="locked">
      <form className="card stack">
        <KeyRound />
        <h1>This console is locked</h1>
        <p className="muted">
          Open the address that <code>stretto-console</code> printed, or paste it here, whole or just its token. The
          token is new at each start.
        </p>
        {wasRefused && <Notice tone="bad" text="That token is not the current one." />}
        <Field label="Token" name="token" type="password" required />
        <Button type="submit" look="primary">
          Unlock
        </Button>
      </form>
    </main>
  );
}

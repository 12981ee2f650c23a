import { Plus } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { shellWord } from "../../../src/util/text.ts";
import { MODES } from "../../components/badge.tsx";
import { ChangeButton } from "../../components/button.tsx";
import { Dialog } from "../../components/dialog.tsx";
import { Field, Select, valuesOf } from "../../components/field.tsx";
import type { Server, ServerSettings } from "../../lib/answers.ts";
import { api, pathTo, send } from "../../lib/api.ts";
import { splitCommand } from "../../lib/command-line.ts";
import { listIn } from "../../lib/format.ts";
import { useChange, useFlows } from "../../lib/queries.ts";
import { saveServer } from "./settings.ts";

const MODE_IDS = ["record", "shadow", "serve"] as const;
const DECIDERS = Object.entries({ "": "The flow's own", reach: "Reach", habit: "Habit", arbiter: "Arbiter" });
const SHARE = { type: "number", min: 0, max: 1, step: "any" };

export function AddServerButton({ look }: { look?: "primary" }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <ChangeButton icon={Plus} look={look} onClick={() => setOpen(true)}>
        Add a server
      </ChangeButton>
      {isOpen && <ServerForm onClose={() => setOpen(false)} />}
    </>
  );
}

/** Without `server`, it adds one. */
export function ServerForm({ server, onClose }: { server?: Server; onClose(): void }) {
  const [, navigate] = useLocation();
  const [config] = server?.configs ?? [];
  const save = useChange(
    (form: FormData) => {
      const settings = { ...(!config && addressIn(form)), ...policyIn(form) };
      return server
        ? saveServer(server, settings)
        : send(api.servers.$post, { json: { name: valuesOf(form).text("name") ?? "", ...settings } });
    },
    { showsError: true, onDone: ({ name }) => (server ? onClose() : navigate(pathTo("servers", name))) },
  );
  return (
    <Dialog
      title={server ? `Edit ${server.name}` : "Add a server"}
      confirm="Save"
      change={save}
      onConfirm={save.mutate}
      onClose={onClose}
    >
      {!server && <Field label="Name" name="name" required hint="As your host will list it." />}
      {!config && <AddressFields server={server} />}
      <PolicyFields server={server} />
      {config && (
        <p className="hint">
          Its command or URL, variables and headers are in <code>{config.file}</code>, which alone holds their secrets.
          Change them there.
        </p>
      )}
    </Dialog>
  );
}

function AddressFields({ server }: { server?: Server }) {
  const [kind, setKind] = useState(server?.url ? "url" : "command");
  const kinds = Object.entries({ command: "A command that the host starts", url: "A URL" });
  return (
    <>
      <Select label="Reached by" value={kind} options={kinds} onChoose={setKind} />
      {kind === "command" ? (
        <Field
          key="command"
          label="Command"
          name="command"
          required
          defaultValue={server?.command?.map(shellWord).join(" ")}
          placeholder="npx -y @modelcontextprotocol/server-memory"
          hint="No shell runs it. Put quotes around an argument with spaces."
        />
      ) : (
        <>
          <Field
            label="URL"
            name="url"
            type="url"
            required
            defaultValue={server?.url}
            placeholder="https://example.com/mcp"
          />
          <Field
            label="Headers"
            name="headers"
            defaultValue={server?.headers.join(", ")}
            placeholder="Authorization"
            hint="Names only. The value of Authorization is read from the variable STRETTO_HEADER_AUTHORIZATION."
          />
        </>
      )}
      <Field
        label="Environment variables"
        name="env"
        defaultValue={server?.env.join(", ")}
        hint="Names only, with commas between. Values are never stored."
      />
    </>
  );
}

function PolicyFields({ server }: { server?: Server }) {
  const [mode, setMode] = useState<string>(server?.mode ?? "record");
  const readable = useFlows().data?.flows.flatMap(({ id, damage }) => (damage ? [] : id)) ?? [];
  const flows = [...new Set([server?.flow, server?.candidate, ...readable])].filter((id) => id !== undefined);
  const modes = MODE_IDS.filter((id) => id === "record" || flows.length > 0);
  return (
    <>
      <Select
        label="Mode"
        name="mode"
        value={mode}
        options={modes.map((id) => [id, `${MODES[id].label}: ${MODES[id].meaning.toLowerCase()}`])}
        hint={flows.length > 0 ? undefined : "Shadow and serve need a flow, which is learned from recorded sessions."}
        onChoose={setMode}
      />
      {mode !== "record" && (
        <div className="fields">
          <Select label="Flow" name="flow" options={flows.map((id) => [id, id])} />
          <Select label="Decider" name="decider" defaultValue={server?.decider} options={DECIDERS} />
          <Field
            label="Threshold"
            name="threshold"
            {...SHARE}
            defaultValue={server?.threshold}
            hint="From 0 to 1. Empty for the flow's own."
          />
          {mode === "serve" && (
            <Field
              label="Holdout"
              name="holdout"
              {...SHARE}
              defaultValue={server?.holdout}
              hint="The share that gets no lookups, as 0.1."
            />
          )}
        </div>
      )}
    </>
  );
}

function addressIn(form: FormData): Partial<ServerSettings> {
  const { text } = valuesOf(form);
  const command = text("command");
  return {
    command: command === undefined ? undefined : splitCommand(command),
    url: text("url"),
    env: listIn(text("env") ?? ""),
    headers: listIn(text("headers") ?? ""),
  };
}

function policyIn(form: FormData): Partial<ServerSettings> {
  const { text, number } = valuesOf(form);
  const mode = MODE_IDS.find((id) => id === text("mode"));
  return {
    mode,
    flow: text("flow"),
    decider: text("decider"),
    threshold: number("threshold"),
    holdout: number("holdout"),
  };
}

import { useState } from "react";
import { useLocation } from "wouter";
import type { Job } from "../../../src/apps/console/jobs/job-files.ts";
import type { JobRequest } from "../../../src/apps/console/jobs/request.ts";
import { Dialog } from "../../components/dialog.tsx";
import { Field, Select, valuesOf } from "../../components/field.tsx";
import { Notice } from "../../components/notice.tsx";
import { api, pathTo, send } from "../../lib/api.ts";
import { listIn } from "../../lib/format.ts";
import { useChange, useFlows, useServers } from "../../lib/queries.ts";
import { KINDS } from "./words.tsx";

type Kind = JobRequest["kind"];

/** Starts a job and goes to its page. */
export function useStartJob({ showsError = false } = {}) {
  const [, navigate] = useLocation();
  const onDone = ({ id }: Job) => navigate(pathTo("jobs", id));
  return useChange((json: JobRequest) => send(api.jobs.$post, { json }), { onDone, showsError });
}

export function JobForm({ onClose }: { onClose(): void }) {
  const [kind, setKind] = useState<Kind>("learn");
  const start = useStartJob({ showsError: true });
  const servers = useServers().data?.servers.filter(({ sessions }) => sessions > 0);
  return (
    <Dialog
      title="Run a job"
      confirm={servers?.length ? "Run" : undefined}
      change={start}
      onConfirm={(form) => start.mutate(requestIn(kind, form))}
      onClose={onClose}
    >
      <Select
        label="Job"
        value={kind}
        options={Object.entries(KINDS).map(([id, { label }]) => [id, label])}
        hint={KINDS[kind].purpose}
        onChoose={(id) => setKind(id as Kind)}
      />
      {servers?.length === 0 ? (
        <Notice tone="info" text="Every job works on recorded sessions, and there are none yet." />
      ) : (
        <>
          <Select label="Server" name="server" options={servers?.map(({ name }) => [name, name]) ?? []} />
          <Parameters key={kind} kind={kind} />
        </>
      )}
    </Dialog>
  );
}

function Parameters({ kind }: { kind: Kind }) {
  const flows = useFlows().data?.flows.map(({ id }) => [id, id] as const) ?? [];
  const flow = <Select label="Flow" name="flow" options={[["", "The server's own"], ...flows]} />;
  switch (kind) {
    case "learn":
      return (
        <>
          <Field
            label="Tools that only read"
            name="reads"
            hint="For tools that the server does not mark. Put commas between them."
          />
          <Field
            label="Follow links"
            name="followLinks"
            type="checkbox"
            hint="Lookups may fetch links in free text, which a stranger may have written."
          />
        </>
      );
    case "replay":
      return (
        <>
          {flow}
          <Field
            label="Threshold"
            name="threshold"
            type="number"
            min={0}
            max={1}
            step="any"
            hint="From 0 to 1. Empty for the flow's own."
          />
        </>
      );
    case "redact":
      return (
        <>
          <Field
            label="Fields to hash always"
            name="hashFields"
            hint="Those that identify people, with commas between them."
          />
          <div className="fields">
            <Field label="Count people by" name="countBy" hint="A field. Empty to count sessions." />
            <Field
              label="Keep values shared by"
              name="keepShared"
              type="number"
              min={1}
              hint="Rarer values are hashed. Empty for 3."
            />
          </div>
          <Field
            label="Verify the copy"
            name="verify"
            type="checkbox"
            defaultChecked
            hint="Checks that it teaches the same flow, and leaks no hashed value."
          />
        </>
      );
    case "savings":
      return (
        <Field
          label="Price of a million input tokens"
          name="price"
          type="number"
          min={0}
          step="any"
          hint="To have the saving in money too."
        />
      );
    default:
      return flow;
  }
}

function requestIn(kind: Kind, form: FormData): JobRequest {
  const { text, number } = valuesOf(form);
  const server = text("server") ?? "";
  const list = (name: string) => listIn(text(name) ?? "");
  switch (kind) {
    case "learn":
      return { kind, server, reads: list("reads"), followLinks: form.has("followLinks") };
    case "replay":
      return { kind, server, flow: text("flow"), threshold: number("threshold") };
    case "redact":
      return {
        kind,
        server,
        hashFields: list("hashFields"),
        countBy: text("countBy"),
        keepShared: number("keepShared"),
        verify: form.has("verify"),
      };
    case "savings":
      return { kind, server, price: number("price") };
    default:
      return { kind, server, flow: text("flow") };
  }
}

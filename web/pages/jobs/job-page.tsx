import { useQuery } from "@tanstack/react-query";
import { Download, RotateCw, Square } from "lucide-react";
import { useEffect, useRef } from "react";
import { ChangeButton } from "../../components/button.tsx";
import { Card } from "../../components/card.tsx";
import { Code } from "../../components/code.tsx";
import { dataOf, Loaded, Waiting } from "../../components/loaded.tsx";
import { Notice } from "../../components/notice.tsx";
import { Page } from "../../components/page.tsx";
import type { JobDetail } from "../../lib/answers.ts";
import { api, send } from "../../lib/api.ts";
import { duration, moment, size } from "../../lib/format.ts";
import { apiQuery, FAST_MS, useApi, useChange } from "../../lib/queries.ts";
import { NextStep } from "../servers/next-step.tsx";
import { useStartJob } from "./job-form.tsx";
import { StatusBadge, titleOf } from "./words.tsx";

export function JobPage({ id }: { id: string }) {
  const query = useQuery({
    ...apiQuery(api.jobs[":id"], { param: { id } }),
    refetchInterval: ({ state }) => state.data?.status === "running" && FAST_MS,
  });
  const job = dataOf(query);
  const about = job && (
    <>
      <span role="status">
        <StatusBadge status={job.status} />
      </span>
      <span>{moment(job.startedUnixMs)}</span>
      {job.endedUnixMs && <span>took {duration(job.endedUnixMs - job.startedUnixMs)}</span>}
      {!!job.exitCode && <span>exit code {job.exitCode}</span>}
    </>
  );
  return (
    <Page parent="Jobs" title={job ? titleOf(job) : "Job"} about={about} actions={job && <Action job={job} />}>
      <Loaded query={query}>
        {(job) => (
          <>
            {job.status === "interrupted" && (
              <Notice tone="warn" text="This job was cut off: the console stopped while it ran. Run it again." />
            )}
            {job.status === "done" && ["learn", "promote"].includes(job.parameters.kind) && (
              <Afterwards name={job.parameters.server} />
            )}
            <Code label="the command line" text={job.commandLine} look="line" />
            <Output job={job} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Action({ job: { id, status, parameters } }: { job: JobDetail }) {
  const cancel = useChange(() => send(api.jobs[":id"].cancel.$post, { param: { id } }));
  const start = useStartJob();
  return status === "running" ? (
    <ChangeButton icon={Square} busy={cancel.isPending} onClick={() => cancel.mutate()}>
      Cancel
    </ChangeButton>
  ) : (
    <ChangeButton icon={RotateCw} busy={start.isPending} onClick={() => start.mutate(parameters)}>
      Run again
    </ChangeButton>
  );
}

function Afterwards({ name }: { name: string }) {
  const { data, isFetchedAfterMount } = useApi(api.servers[":name"], { param: { name } });
  return data && isFetchedAfterMount && <NextStep server={data} />;
}

function Output({ job: { id, status, output, omittedBytes, reports, copy, partialCopy } }: { job: JobDetail }) {
  const box = useRef<HTMLPreElement>(null);
  const isRunning = status === "running";
  useEffect(() => {
    if (isRunning && output) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [isRunning, output]);
  const downloads = reports.map((report) => (
    <a
      key={report}
      className="button"
      href={`/api${api.jobs[":id"][":report"].$path({ param: { id: encodeURIComponent(id), report } })}`}
      download
    >
      <Download />
      {report}
    </a>
  ));
  return (
    <Card title="Output" actions={!isRunning && downloads}>
      {omittedBytes > 0 && <p className="hint">The first {size(omittedBytes)} are only in the job's log file.</p>}
      {output && <Code ref={box} label="the output" text={output} look="terminal" />}
      {isRunning ? <Waiting doing="Running" /> : !output && <p className="muted">It printed nothing.</p>}
      {partialCopy && (
        <Notice
          tone="warn"
          text={
            <>
              It did not finish, so what it wrote to <code>{partialCopy}</code> is incomplete and unchecked. Do not
              share it.
            </>
          }
        />
      )}
      {copy && (
        <p>
          The copy is in <code>{copy}</code>.{status === "found" && " It failed its check, so do not share it."}
        </p>
      )}
    </Card>
  );
}

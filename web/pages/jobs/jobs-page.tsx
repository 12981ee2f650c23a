import { Play, SquareTerminal } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { Job } from "../../../src/apps/console/jobs/job-files.ts";
import { ChangeButton } from "../../components/button.tsx";
import { Empty } from "../../components/empty.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { Warnings } from "../../components/notice.tsx";
import { Page } from "../../components/page.tsx";
import { NarrowTime, Time } from "../../components/time.tsx";
import { api, pathTo } from "../../lib/api.ts";
import { duration } from "../../lib/format.ts";
import { LIVE_MS, useApi } from "../../lib/queries.ts";
import { JobForm } from "./job-form.tsx";
import { StatusBadge, titleOf } from "./words.tsx";

export function JobsPage() {
  const [isOpen, setOpen] = useState(false);
  const query = useApi(api.jobs, {}, LIVE_MS);
  const run = (
    <ChangeButton look="primary" icon={Play} onClick={() => setOpen(true)}>
      Run a job
    </ChangeButton>
  );
  return (
    <Page title="Jobs" about="The stretto commands that were run from here, with what they printed." actions={run}>
      <Warnings texts={query.data?.warnings ?? []} />
      <Loaded query={query}>
        {({ jobs }) =>
          jobs.length > 0 ? (
            <JobTable jobs={jobs} />
          ) : (
            <Empty icon={SquareTerminal} title="No jobs yet">
              Learn, replay, promote or audit a flow, measure the saving, or redact sessions to share them.
            </Empty>
          )
        }
      </Loaded>
      {isOpen && <JobForm onClose={() => setOpen(false)} />}
    </Page>
  );
}

function JobTable({ jobs }: { jobs: Job[] }) {
  return (
    <table className="table">
      <thead>
        <tr>
          <th className="main">Job</th>
          <th>Status</th>
          <th className="figure wide">Took</th>
          <th className="figure wide">Started</th>
        </tr>
      </thead>
      <tbody>
        {jobs.map((job) => (
          <tr key={job.id}>
            <td className="main">
              <Link href={pathTo("jobs", job.id)} className="row-link">
                {titleOf(job)}
              </Link>
              <NarrowTime unixMs={job.startedUnixMs} />
              <p className="hint mono cut">{job.commandLine}</p>
            </td>
            <td>
              <StatusBadge status={job.status} />
            </td>
            <td className="figure wide muted">{job.endedUnixMs && duration(job.endedUnixMs - job.startedUnixMs)}</td>
            <td className="figure wide muted">
              <Time unixMs={job.startedUnixMs} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

import { ArrowRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { ChangeButton } from "../../components/button.tsx";
import { Sentence } from "../../components/sentence.tsx";
import type { Server, ServerSettings } from "../../lib/answers.ts";
import { api, pathTo, send } from "../../lib/api.ts";
import { useChange } from "../../lib/queries.ts";
import { useStartJob } from "../jobs/job-form.tsx";
import { RewriteDialog } from "./rewrite-dialog.tsx";
import { saveServer } from "./settings.ts";

const FIRST_HOLDOUT = 0.1;
const JOB_LABELS = { learn: "Learn a flow", promote: "Promote", savings: "Measure the saving" };

/** The one thing to do next for a server, with the button that does it. */
export function NextStep({ server }: { server: Server }) {
  const { name, next, candidate, needsRewrite, configsDiffer, running, holdout } = server;
  const [isRewriting, setRewriting] = useState(false);
  const startJob = useStartJob();
  const save = useChange((change: Partial<ServerSettings>) => saveServer(server, change), {
    onDone: (saved) => setRewriting(saved.needsRewrite),
  });
  const revert = useChange(() => send(api.servers[":name"].revert.$post, { param: { name } }));

  const act = (label: string, onClick: () => void) => (
    <ChangeButton look="primary" busy={save.isPending || startJob.isPending} onClick={onClick}>
      {label}
    </ChangeButton>
  );
  const link = (label: string, href: string) =>
    href !== location.pathname && (
      <Link href={href} className="button">
        {label}
      </Link>
    );
  const review = candidate && link("Review the flow", pathTo("flows", candidate));

  function step(): [words: string, ...actions: ReactNode[]] {
    if (needsRewrite) {
      const rewrite = act("Review the change", () => setRewriting(true));
      if (configsDiffer) return ["Its hosts run it with different settings. These would make them agree.", rewrite];
      const keep = <ChangeButton onClick={() => revert.mutate()}>Keep what is running</ChangeButton>;
      return ["These settings are not in effect yet.", keep, rewrite];
    }
    switch (next.kind) {
      case "wrap":
        return [next.why, act("Wrap it", () => setRewriting(true))];
      case "init":
        return [
          server.command || server.url
            ? "Copy its config into your host, and restart the host."
            : "No config that stretto knows of has it. Edit it to give its command or URL, and get one.",
          review,
          link("Get the config", pathTo("servers", name)),
        ];
      case "doctor":
        return [next.why, link("Check the setup", pathTo("servers", name))];
      case "shadow":
        return [
          "A flow is ready. In shadow it shows what it would look up, and changes nothing.",
          review,
          act("Try it in shadow", () => save.mutate({ mode: "shadow", flow: candidate })),
        ];
      case "serve": {
        const change = {
          mode: "serve",
          flow: candidate,
          holdout: running === "serve" ? holdout : FIRST_HOLDOUT,
        } as const;
        return [
          running === "serve" ? "A newer flow is ready." : next.why,
          review,
          act("Serve it", () => save.mutate(change)),
        ];
      }
      default: {
        const { kind } = next;
        return [next.why, act(JOB_LABELS[kind], () => startJob.mutate({ kind, server: name }))];
      }
    }
  }

  const [words, first, second] = step();
  return (
    <div className={needsRewrite ? "notice warn" : "notice next"}>
      <ArrowRight />
      <p>
        <b>Next.</b> <Sentence text={words} />
      </p>
      <div className="actions">
        {first}
        {second}
      </div>
      {isRewriting && <RewriteDialog name={name} kind="rewrite" onClose={() => setRewriting(false)} />}
    </div>
  );
}

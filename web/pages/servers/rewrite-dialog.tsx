import { useQuery } from "@tanstack/react-query";
import type { RewriteKind } from "../../../src/apps/console/servers/rewrite.ts";
import type { ServerChange } from "../../../src/workflows/setup/file-plan.ts";
import { Dialog } from "../../components/dialog.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { Notice } from "../../components/notice.tsx";
import type { PolicyChange } from "../../lib/answers.ts";
import { api, send } from "../../lib/api.ts";
import { useChange } from "../../lib/queries.ts";
import { toast } from "../../lib/toast.ts";

interface Props {
  name: string;
  kind: RewriteKind;
  /** It is stored nowhere until the user agrees. */
  change?: PolicyChange;
  onClose(): void;
}

/** Shows what would change in the hosts' configs and the server's policy, and makes just that change. */
export function RewriteDialog({ name, kind, change, onClose }: Props) {
  const { rewrite, unwrap } = api.servers[":name"];
  const param = { name };
  const query = useQuery({
    queryKey: [kind, name, change],
    queryFn: () =>
      kind === "unwrap"
        ? send(unwrap.$get, { param })
        : send(rewrite.$get, { param, query: { change: change && JSON.stringify(change) } }),
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
  const { files = [], policies = [], installs = [], restart = [], digest = "" } = query.data ?? {};
  const apply = useChange(
    () =>
      kind === "unwrap"
        ? send(unwrap.$post, { param, json: { digest } })
        : send(rewrite.$post, { param, json: { digest, change } }),
    {
      showsError: true,
      onDone({ warnings }) {
        toast({ text: ["Done.", ...restart, ...warnings].join(" "), isError: warnings.length > 0 });
        onClose();
      },
    },
  );
  const entries = files.flatMap(({ servers }) => servers);
  const isPossible = policies.length + installs.length > 0 || entries.some(({ outcome }) => outcome !== "skipped");
  const editsConfig = entries.some(({ before, after }) => before !== after);
  return (
    <Dialog
      title={kind === "unwrap" ? `Take the proxy away from ${name}?` : `Change ${name}?`}
      confirm={isPossible ? "Make this change" : undefined}
      change={apply}
      onConfirm={() => apply.mutate()}
      onClose={onClose}
    >
      <Loaded query={query}>
        {() => (
          <>
            {!isPossible && entries.length === 0 && <p>These settings are in effect already.</p>}
            {files.map(({ title, file, servers }) => (
              <div key={file} className="part">
                <h3>{title}</h3>
                <p className="hint mono">{file}</p>
                {servers.map((change) => (
                  <Change key={change.project ?? ""} {...change} />
                ))}
              </div>
            ))}
            {policies
              .filter(({ changes }) => changes)
              .map(({ file, changes }) => (
                <div key={file} className="part">
                  <h3>The policy</h3>
                  <p className="hint mono">{file}</p>
                  <pre className="diff">{changes}</pre>
                </div>
              ))}
            {installs.map(({ from, to, changes }) => (
              <div key={to} className="part">
                <h3>The flow</h3>
                <p>
                  <code>{from}</code> is copied to <code>{to}</code>, which learning again leaves alone.
                </p>
                {changes && <pre className="diff">{changes}</pre>}
              </div>
            ))}
            {isPossible && (
              <p className="hint">
                {editsConfig ? "A backup is kept, and nothing else in the config changes." : restart.join(" ")}
              </p>
            )}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

function Change({ outcome, reason, before, after }: ServerChange) {
  if (outcome === "skipped") return <Notice tone="warn" text={`It is left alone: ${reason}`} />;
  if (before === after) return <p>This entry stays as it is.</p>;
  return (
    <pre className="diff">
      <del>− {newWordsMarked(before, after)}</del>
      <ins>+ {newWordsMarked(after, before)}</ins>
    </pre>
  );
}

/** The lines are long, and often differ in one flag. */
function newWordsMarked(line: string, other: string) {
  const known = new Set([" ", ...other.split(" ")]);
  return line.split(/( )/).map((word, at) => (known.has(word) ? word : <b key={at}>{word}</b>));
}

import { Trash2, Undo2 } from "lucide-react";
import { useState } from "react";
import { plural } from "../../../src/util/text.ts";
import { ChangeButton } from "../../components/button.tsx";
import { Dialog } from "../../components/dialog.tsx";
import { Empty } from "../../components/empty.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { Page } from "../../components/page.tsx";
import { NarrowTime, Time } from "../../components/time.tsx";
import type { TrashItem } from "../../lib/answers.ts";
import { api, send } from "../../lib/api.ts";
import { size } from "../../lib/format.ts";
import { SLOW_MS, useApi, useChange } from "../../lib/queries.ts";
import { toast } from "../../lib/toast.ts";
import { restore } from "../../lib/use-trash.ts";

export function TrashPage() {
  const query = useApi(api.trash, {}, SLOW_MS);
  const items = query.data?.trash ?? [];
  const [doomed, setDoomed] = useState<TrashItem[]>();
  const empty = items.length > 0 && (
    <ChangeButton icon={Trash2} onClick={() => setDoomed(items)}>
      Empty the trash
    </ChangeButton>
  );
  return (
    <Page
      title="Trash"
      about="Deleted sessions and flows. They are as sensitive as before, until you empty it."
      actions={empty}
    >
      <Loaded query={query}>
        {({ trash }) =>
          trash.length > 0 ? (
            <TrashTable items={trash} onDelete={(item) => setDoomed([item])} />
          ) : (
            <Empty icon={Trash2} title="The trash is empty">
              A session or a flow that you delete comes here whole, and can be restored.
            </Empty>
          )
        }
      </Loaded>
      {doomed && <DeleteDialog items={doomed} onClose={() => setDoomed(undefined)} />}
    </Page>
  );
}

/** It deletes the items that it asked about, and none that came meanwhile. */
function DeleteDialog({ items, onClose }: { items: TrashItem[]; onClose(): void }) {
  const remove = useChange(
    () => Promise.all(items.map(({ id }) => send(api.trash[":id?"].$delete, { param: { id } }))),
    {
      onDone: onClose,
      showsError: true,
    },
  );
  return (
    <Dialog
      title={`Delete ${plural(items.length, "item")} for good?`}
      confirm="Delete for good"
      isDangerous
      change={remove}
      onConfirm={() => remove.mutate()}
      onClose={onClose}
    >
      <p>This cannot be undone.</p>
    </Dialog>
  );
}

function TrashTable({ items, onDelete }: { items: TrashItem[]; onDelete(item: TrashItem): void }) {
  const putBack = useChange(restore, { onDone: ({ files }) => toast({ text: `Restored ${files[0]}` }) });
  return (
    <table className="table">
      <thead>
        <tr>
          <th className="main">What</th>
          <th className="figure wide">Size</th>
          <th className="figure wide">Deleted</th>
          <th>
            <span className="unseen">Actions</span>
          </th>
        </tr>
      </thead>
      <tbody>
        {items.map((item) => {
          const [file = "", ...sideLogs] = item.files;
          return (
            <tr key={item.id}>
              <td className="main">
                <b>{file.startsWith("flows/") ? "Flow" : "Session"}</b>
                {sideLogs.length > 0 && <span className="muted"> with {plural(sideLogs.length, "side log")}</span>}
                <NarrowTime unixMs={item.deletedUnixMs} />
                <p className="hint mono cut" title={file}>
                  {file}
                </p>
              </td>
              <td className="figure wide muted">{size(item.bytes)}</td>
              <td className="figure wide muted">
                <Time unixMs={item.deletedUnixMs} />
              </td>
              <td>
                <div className="line">
                  <ChangeButton icon={Undo2} busy={putBack.isPending} onClick={() => putBack.mutate(item.id)}>
                    Restore
                  </ChangeButton>
                  <ChangeButton
                    look="quiet icon"
                    icon={Trash2}
                    aria-label={`Delete ${file} for good`}
                    onClick={() => onDelete(item)}
                  />
                </div>
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

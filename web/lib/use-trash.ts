import { useLocation } from "wouter";
import { api, send } from "./api.ts";
import { listHref } from "./list-place.ts";
import { queryClient, useChange } from "./queries.ts";
import { toast } from "./toast.ts";

export const restore = (id: string) => send(api.trash[":id"].restore.$post, { param: { id } });

/** Moves a session or a flow to the trash, goes back to its list, and offers to undo that. */
export function useMoveToTrash(section: "sessions" | "flows", id: string) {
  const [, navigate] = useLocation();
  return useChange(() => send(api[section][":id"].$delete, { param: { id } }), {
    onDone(item) {
      navigate(listHref(section));
      const run = () =>
        restore(item.id).then(
          () => queryClient.invalidateQueries(),
          (error: Error) => toast({ text: error.message, isError: true }),
        );
      toast({ text: "Moved to the trash.", action: { label: "Undo", run } });
    },
  });
}

// The pages stay live by asking again. Nothing is asked while their tab is hidden.
import { QueryClient, type UseQueryResult, useMutation, useQuery } from "@tanstack/react-query";
import { useRef } from "react";
import type { FlowRow } from "../../src/apps/console/flows/types.ts";
import type { ServerList } from "../../src/apps/console/servers/types.ts";
import { get } from "./api.ts";
import { toast } from "./toast.ts";

export const FAST_MS = 500;
export const LIVE_MS = 2000;
export const SLOW_MS = 5000;

export const queryClient = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
});

/** Reads a path of the API, and again every `everyMs` if that is given. */
export function useApi<Data>(path: string, everyMs?: number) {
  return useQuery({ queryKey: [path], queryFn: () => get<Data>(path), refetchInterval: everyMs });
}

/** A query forgets its error while it tries again, which would make a failing page flicker. */
export function useLastError({ error, isFetching }: UseQueryResult): Error | null {
  const last = useRef(error);
  if (!isFetching) last.current = error;
  return last.current;
}

export const useAbout = () =>
  useApi<{ version: string; home: string; readOnly: boolean; demo: boolean }>("/about", SLOW_MS);
export const useServers = () => useApi<ServerList>("/servers", SLOW_MS);
export const useFlows = () => useApi<{ flows: FlowRow[] }>("/flows", SLOW_MS);

/** A change, after which everything is read again. A failure becomes a toast, unless the caller shows it. */
export function useChange<Result, Input = void>(
  change: (input: Input) => Promise<Result>,
  { onDone, showsError }: { onDone?: (result: Result) => void; showsError?: boolean } = {},
) {
  return useMutation({
    mutationFn: change,
    onSuccess: (result) => onDone?.(result),
    onError: (error) => showsError || toast({ text: error.message, isError: true }),
    // After the page that made the change has had time to leave.
    onSettled: () => void setTimeout(() => queryClient.invalidateQueries()),
  });
}

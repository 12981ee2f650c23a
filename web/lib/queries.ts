// The pages stay live by asking again. Nothing is asked while their tab is hidden.
import { QueryClient, queryOptions, type UseQueryResult, useMutation, useQuery } from "@tanstack/react-query";
import { useRef } from "react";
import { api, type Route, type RouteInput, send } from "./api.ts";
import { toast } from "./toast.ts";

export const FAST_MS = 500;
export const LIVE_MS = 2000;
export const SLOW_MS = 5000;

export const queryClient = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
});

interface Readable<Input, Data> {
  $get: Route<Input, Data>;
  $path(): string;
}

/** The options with which `useQuery` reads a route. */
export function apiQuery<Input extends RouteInput, Data>(route: Readable<Input, Data>, input: NoInfer<Input>) {
  return queryOptions({ queryKey: [route.$path(), input], queryFn: () => send(route.$get, input) });
}

/** Reads a route, and again every `everyMs` if that is given. */
export function useApi<Input extends RouteInput, Data>(
  route: Readable<Input, Data>,
  input: NoInfer<Input>,
  everyMs?: number,
) {
  return useQuery({ ...apiQuery(route, input), refetchInterval: everyMs });
}

/** A query forgets its error while it tries again, which would make a failing page flicker. */
export function useLastError({ error, isFetching }: UseQueryResult): Error | null {
  const last = useRef(error);
  if (!isFetching) last.current = error;
  return last.current;
}

export const useAbout = () => useApi(api.about, {}, SLOW_MS);
export const useServers = () => useApi(api.servers, {}, SLOW_MS);
export const useFlows = () => useApi(api.flows, {}, SLOW_MS);

/** A change, after which everything is read again. A failure becomes a toast, unless the caller shows it. */
export function useChange<Result, Input = void>(
  change: (input: Input) => Promise<Result>,
  { onDone, showsError }: { onDone?: (result: Result) => void; showsError?: boolean } = {},
) {
  const isUnderWay = useRef(false);
  const mutation = useMutation({
    mutationFn: change,
    onSuccess: (result) => onDone?.(result),
    onError: (error) => showsError || toast({ text: error.message, isError: true }),
    onSettled() {
      isUnderWay.current = false;
      // After the page that made the change has had time to leave.
      setTimeout(() => queryClient.invalidateQueries());
    },
  });
  // `isPending` shows only after the next render, which a second press can come before.
  function mutate(input: Input) {
    if (isUnderWay.current) return;
    isUnderWay.current = true;
    mutation.mutate(input);
  }
  return { ...mutation, mutate };
}

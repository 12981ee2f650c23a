import { useSyncExternalStore } from "react";

export interface Toast {
  text: string;
  isError?: boolean;
  action?: { label: string; run(): void };
}

const SHOWN_MS = 10_000;

const listeners = new Set<() => void>();
let current: Toast | undefined;
let timer: ReturnType<typeof setTimeout> | undefined;

/** Shows one message at a time, or none. An error stays until it is closed. */
export function toast(next?: Toast): void {
  current = next;
  clearTimeout(timer);
  if (next && !next.isError) timer = setTimeout(() => toast(), SHOWN_MS);
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useToast = (): Toast | undefined => useSyncExternalStore(subscribe, () => current);

import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "../lib/api.ts";
import { useLastError } from "../lib/queries.ts";
import { Button } from "./button.tsx";
import { Empty } from "./empty.tsx";
import { Sentence } from "./sentence.tsx";

interface Props<Data> {
  query: UseQueryResult<Data>;
  /** What it says while it waits. */
  doing?: string;
  children(data: Data): ReactNode;
}

/** The data, unless the server has since refused it. While the server is only away, the page keeps what it has. */
export function dataOf<Data>({ data, error }: UseQueryResult<Data>): Data | undefined {
  return error instanceof ApiError && error.status > 0 ? undefined : data;
}

/** Shows a query's data once it is there, and until then that it is loading or why it failed. */
export function Loaded<Data>({ query, doing = "Loading", children }: Props<Data>) {
  const error = useLastError(query);
  const data = dataOf(query);
  if (data !== undefined) return children(data);
  if (!error) return <Waiting doing={doing} />;
  const again = <Button onClick={() => query.refetch()}>Try again</Button>;
  return (
    <div role="alert" className="failure">
      <Empty icon={CircleAlert} title="This cannot be shown" action={again}>
        <Sentence text={error.message} />
      </Empty>
    </div>
  );
}

export function Waiting({ doing }: { doing: string }) {
  return (
    <p className="waiting" role="status">
      <LoaderCircle className="spin" />
      {doing}…
    </p>
  );
}

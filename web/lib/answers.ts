import type { Answer, api } from "./api.ts";

export type FlowRow = Answer<typeof api.flows.$get>["flows"][number];
export type Sweep = Answer<(typeof api.flows)[":id"]["sweep"]["$get"]>;
export type Projection = NonNullable<Answer<(typeof api.servers)[":name"]["projection"]["$get"]>>;
export type SessionDetail = Answer<(typeof api.sessions)[":id"]["$get"]>;
export type JobDetail = Answer<(typeof api.jobs)[":id"]["$get"]>;
export type TrashItem = Answer<typeof api.trash.$get>["trash"][number];

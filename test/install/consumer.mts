// Someone else's program, which knows only the installed package.
import { type Episode, learn, loadFlow, readSessions, replay, saveFlow, wrapCallTool } from "stretto";

const tools = ["get_member", "get_loan"].map((name) => ({ name, annotations: { readOnlyHint: true } }));
const callTool = (name: string, { id }: Record<string, unknown>) => ({
  id,
  loans: name === "get_member" ? [`${id}-1`] : [],
});

for (let member = 1; member <= 10; member++) {
  const session = await wrapCallTool(callTool, { tools, record: "logs" });
  const { value } = await session.callTool("get_member", { id: `M${member}` });
  for (const id of value.loans) await session.callTool("get_loan", { id });
  await session.close();
}

const episodes: Episode[] = [];
for await (const episode of readSessions("logs")) episodes.push(episode);
await saveFlow("a.flow.json", (await learn(episodes)).flow);
const { savedTurns, sessions } = await replay(await loadFlow("a.flow.json"), episodes);
console.log(savedTurns / sessions);

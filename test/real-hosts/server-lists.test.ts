// What `wrap` and `doctor` say of Claude Code's list of allowed servers is what Claude Code does.
import { expect, test } from "vitest";
import { deskServer, takeCalls, ticketsOf } from "../hosts/desk.ts";
import { SERVER } from "./hosts.ts";
import { Machine } from "./machine.ts";
import { moves } from "./model.ts";

test("a server that is allowed by its command is left alone, and one that is allowed by its name is wrapped", async () => {
  const user = await Machine.recording("claude-code");
  const { command, args } = deskServer(user);
  const allow = (...rules: object[]) =>
    user.edit(".claude/settings.json", (settings) => Object.assign(settings, { allowedMcpServers: rules }));
  async function isReached(): Promise<boolean> {
    await user.ask("Show the tickets of u1", moves(ticketsOf("u1")));
    return takeCalls(user).length > 0;
  }

  allow({ serverCommand: [command, ...args] }, { serverName: SERVER });
  expect([await isReached(), (await user.run(["doctor"])).stdout]).toEqual([
    false,
    expect.stringContaining("Claude Code does not start it"),
  ]);
  await user.ok("unwrap", "--yes");
  expect((await user.outcomes())[SERVER]).toContain("would not start it once edited");
  expect(await isReached()).toBe(true);

  allow({ serverName: SERVER });
  expect([(await user.outcomes())[SERVER], await isReached()]).toEqual(["wrapped", true]);
});

import { expect, test } from "vitest";
import { readToolsFile } from "../../src/storage/formats/tools-file.ts";
import { SMALL_SERVER, serveHttp, User } from "./user.ts";

test("prints every page as a file for --tools, and says which tools are reads", async () => {
  const user = new User();
  const { stdout, stderr } = await user.run(["tools", "--", process.execPath, SMALL_SERVER]);
  const tools = await readToolsFile(user.write("tools.json", stdout));
  expect(tools.map((tool) => tool.name)).toEqual(["echo", "erase", "ponder"]);
  expect(JSON.parse(stdout).reads).toEqual(["echo"]);
  expect(stderr).toMatch(/echo +read\nerase +write\nponder +write \(unmarked\)/);
});

test("lists a server that speaks only the revision without initialize", async () => {
  const listed = await new User().ok("tools", "--json", "--", process.execPath, SMALL_SERVER, "--stateless");
  expect(JSON.parse(listed).tools).toHaveLength(3);
});

test("lists a server at a URL, with a header from the environment", async () => {
  const { url, requests } = await serveHttp();
  const args = ["tools", "--json", "--upstream", url, "--upstream-header", "X-Key=MY_KEY"];
  const { stdout } = await new User().run(args, { env: { MY_KEY: "k" } });
  expect([JSON.parse(stdout).reads, requests[0]["x-key"]]).toEqual([["echo"], "k"]);
  expect((await new User().run(["tools", "--upstream", `${url}/signin`])).stderr).toContain("401");
});

test.each([
  [["--", "no-such-program"], "no such program"],
  [["--", process.execPath, "-e", "console.error('no database'); process.exit(3)"], /status 3.*\n +no database/],
  [["--timeout", "0.1", "--", process.execPath, "-e", "process.stdin.resume()"], "did not answer initialize"],
])("says why %j gave no list", async (args, message) => {
  const { status, stdout, stderr } = await new User().run(["tools", ...args]);
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(message);
});

test("lists a server that leaves out what the protocol requires, and keeps fields that it does not define", async () => {
  const tools = [{ name: "bare", vendor: { cost: 2 } }];
  const script = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    const result = method === "initialize" ? { protocolVersion: params.protocolVersion } : ${JSON.stringify({ tools })};
    if (id !== undefined) console.log("a banner\\n" + JSON.stringify({ id, result }));
  })`;
  const listed = await new User().ok("tools", "--json", "--", process.execPath, "-e", script);
  expect(JSON.parse(listed).tools).toEqual(tools);
});

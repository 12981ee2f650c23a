import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { HOST_IDS } from "../../src/hosts/host.ts";
import { ROOT, scratch, stretto } from "../support/programs.ts";
import { startUpstream } from "../transports/upstream-server.ts";
import { type Running, startConsole } from "./support/console.ts";
import { put, writeVisits } from "./support/logs.ts";

const SHOP = [process.execPath, join(ROOT, "dist/stretto-demo-shop.js")];

let running: Running;
const registry = () => readFileSync(join(running.home, "servers.json"), "utf8");
const policyOf = (name: string) => JSON.parse(readFileSync(join(running.home, `policies/${name}.json`), "utf8"));

beforeAll(async () => {
  running = await startConsole({ env: { STRETTO_HEADER_X_KEY: "from-the-environment" } });
});
afterAll(() => running.stop());

describe("a server that is added here", () => {
  test("is in the registry, can be tested, and has a config for every host", async () => {
    const added = await running.api("POST", "/servers", { name: "shop", command: SHOP, env: ["SHOP_KEY"] });
    expect([added.status, added.body.next.kind]).toEqual([201, "init"]);
    expect(JSON.parse(registry()).servers).toMatchObject([{ name: "shop", command: SHOP, env: ["SHOP_KEY"] }]);
    expect([added.body.mode, policyOf("shop")]).toEqual(["record", { stretto_policy: 1 }]);
    const { tools } = (await running.api("POST", "/servers/shop/test")).body;
    expect(tools.filter(({ readBy }) => !readBy).map(({ name }) => name)).toEqual(["cancel_order"]);
    for (const host of HOST_IDS) {
      expect((await running.get(`/servers/shop/config?host=${host}`)).text).toMatch(/stretto-proxy\.js.*SHOP_KEY/s);
    }
  });

  test("can be changed to a URL, and removed", async () => {
    const upstream = await startUpstream();
    await running.api("PUT", "/servers/shop", { url: upstream.url, headers: ["X-Key"] });
    expect((await running.api("POST", "/servers/shop/test")).body.tools).not.toEqual([]);
    expect(upstream.seen[0].headers["x-key"]).toBe("from-the-environment");
    expect(registry()).not.toContain("from-the-environment");
    await running.api("DELETE", "/servers/shop");
    expect((await running.get("/servers")).servers).toEqual([]);
  });

  test.each([
    [{ name: "s" }, "either a command or a URL"],
    [{ name: "s", url: "file:///x" }, "http://"],
    [{ name: "../s", command: ["s"] }, "not a path"],
    [{ name: "s", command: ["s"], env: ["KEY=hunter2"] }, "only names"],
    [{ name: "s", command: ["s"], env: { KEY: "hunter2" } }, "only names"],
    [{ name: "s", url: "http://localhost/", headers: ["Authorization: hunter2"] }, "only names"],
    [{ name: "s", command: ["s"], mode: "serve" }, "cannot serve without one"],
  ])("%j is refused", async (settings, words) => {
    const { status, body } = await running.api("POST", "/servers", settings);
    expect([status, body.error]).toEqual([400, expect.stringContaining(words)]);
    expect(body.error).not.toContain("hunter2");
  });

  test("keeps no secret of its command, and none is lost when several are added at once", async () => {
    const add = (name: string) => running.api("POST", "/servers", { name, command: ["s", "--token", "hunter2"] });
    const answers = await Promise.all(["a", "b", "c", "a"].map(add));
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 201, 201, 409]);
    expect([JSON.parse(registry()).servers.length, registry().includes("hunter2")]).toEqual([3, false]);
    expect((await running.get("/servers/a/config?host=codex")).notes[0]).toContain("Fill in each <redacted>");
  });
});

describe("a server in a host's config", () => {
  const original = `{\n  // mine\n  "mcpServers": {"library": ${JSON.stringify({ command: SHOP[0], args: [SHOP[1]], env: { KEY: "hunter2" } })}}\n}\n`;
  let config: string;
  const library = () => running.get("/servers/library");
  async function apply(kind: string) {
    const { digest } = await running.get(`/servers/library/${kind}`);
    expect((await running.api("POST", `/servers/library/${kind}`, { digest })).status).toBe(200);
  }

  test("appears by itself once wrap has set it up, with the names of its variables only", async () => {
    config = put(running.userHome, ".cursor/mcp.json", original);
    expect(await library()).toMatchObject({ running: "off", next: { kind: "wrap" } });
    await stretto(["wrap", "--yes"], {
      cwd: running.userHome,
      env: { HOME: running.userHome, STRETTO_HOME: running.home },
    });
    expect(await library()).toMatchObject({ running: "record", command: SHOP, env: ["KEY"], needsRewrite: false });
    expect((await running.api("POST", "/servers/library/test")).status).toBe(200);
    for (const path of ["", "/library/unwrap", "/library/config?host=cursor"]) {
      expect((await running.api("GET", `/servers${path}`)).text).not.toContain("hunter2");
    }
  });

  test("a change needs a rewrite, which is made only as it was shown", async () => {
    writeVisits(running.home, 12);
    await running.runJob({ kind: "learn", server: "library" });
    const before = readFileSync(config, "utf8");
    await running.api("PUT", "/servers/library", { mode: "shadow", flow: "library.candidate" });
    const { digest } = await running.get("/servers/library/rewrite");
    const { body } = await running.api("PUT", "/servers/library", {
      mode: "shadow",
      flow: "library.candidate",
      threshold: 0.4,
    });
    expect(body).toMatchObject({ mode: "shadow", running: "record", needsRewrite: true });
    expect((await running.api("POST", "/servers/library/rewrite", { digest })).status).toBe(409);
    expect([readFileSync(config, "utf8"), policyOf("library")]).toEqual([before, { stretto_policy: 1 }]);

    await apply("rewrite");
    expect(await library()).toMatchObject({ running: "shadow", flow: "library", threshold: 0.4, needsRewrite: false });
    await running.api("PUT", "/servers/library", { mode: "serve", flow: "library", holdout: 0.2 });
    await apply("rewrite");
    const { serve, holdout, shadow, threshold } = policyOf("library");
    expect([holdout, shadow, threshold]).toEqual([0.2, undefined, undefined]);
    expect([dirname(serve), readFileSync(config, "utf8")]).toEqual([join(running.home, "flows/versions"), before]);
    expect(registry()).not.toMatch(/"(?:mode|flow|holdout)"/);
  });

  test("a change can be discarded, and what would break the host is refused", async () => {
    await running.api("PUT", "/servers/library", { mode: "record" });
    await running.api("POST", "/servers/library/revert");
    expect(await library()).toMatchObject({ mode: "serve", holdout: 0.2, needsRewrite: false });
    const refused = [
      await running.api("DELETE", "/flows/library"),
      await running.api("DELETE", "/servers/library"),
      await running.api("PUT", "/servers/library", { command: ["other"] }),
    ];
    expect(refused.map(({ status }) => status)).toEqual([409, 409, 409]);
  });

  test("unwrapping gives back the original bytes", async () => {
    await apply("unwrap");
    expect(readFileSync(config, "utf8")).toBe(original);
  });
});

describe("a config that was written by hand", () => {
  const PROXY = join(ROOT, "dist/stretto-proxy.js");
  const proxied = (...flags: string[]) => ({ command: process.execPath, args: [PROXY, ...flags, "--", ...SHOP] });
  const configure = (mcpServers: object, file = ".cursor/mcp.json") =>
    put(running.userHome, file, JSON.stringify({ mcpServers }));
  const copyFlow = (id: string) =>
    put(running.home, `flows/${id}.flow.json`, readFileSync(join(running.home, "flows/library.flow.json")));
  const rewrite = async (name: string) =>
    running.api("POST", `/servers/${name}/rewrite`, { digest: (await running.get(`/servers/${name}/rewrite`)).digest });
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the host fills it in
  const [USER_HOME, ASKED] = ["${userHome}", "${input:key}"];

  test.each([`${USER_HOME}/my.flow.json`, "flows/my.flow.json", "~/my.flow.json"])(
    "keeps the flow %s as it is spelled when the threshold changes",
    async (flow) => {
      rmSync(join(running.home, "servers.json"), { force: true });
      const config = configure({ mine: proxied("--flow", flow) });
      await running.api("PUT", "/servers/mine", {
        mode: "serve",
        flow: (await running.get("/servers/mine")).flow,
        threshold: 0.4,
      });
      await rewrite("mine");
      expect((await running.get("/servers/mine/config?host=cursor")).text).toContain(JSON.stringify(flow));
      expect(JSON.parse(readFileSync(config, "utf8")).mcpServers.mine).toEqual(
        proxied("--flow", flow, "--flow-threshold", "0.4"),
      );
    },
  );

  test("a flow that it names through a link or a placeholder cannot be deleted", async () => {
    copyFlow("linked");
    symlinkSync(running.home, join(running.userHome, "data"));
    for (const home of [running.userHome, USER_HOME]) {
      configure({ mine: proxied("--flow", `${home}/data/flows/linked.flow.json`) });
      expect((await running.api("DELETE", "/flows/linked")).status).toBe(409);
    }
  });

  test("while it cannot be read, its servers and their flows are left as they are", async () => {
    const config = configure({ mine: proxied("--flow", copyFlow("mine")) });
    await running.api("POST", "/servers/mine/revert");
    await rewrite("mine");
    writeFileSync(config, "{oops");
    const before = registry();
    const answers = [
      await running.api("POST", "/servers/mine/revert"),
      await running.api("PUT", "/servers/mine", { command: SHOP }),
      await running.api("DELETE", "/servers/mine"),
    ];
    expect(answers).toMatchObject(Array(3).fill({ status: 422, body: { error: expect.stringContaining(config) } }));
    expect([(await running.api("DELETE", "/flows/mine")).status, registry()]).toEqual([409, before]);
  });

  test("hosts that disagree are told from a change that was made here", async () => {
    configure({ mine: proxied("--flow", copyFlow("mine")) });
    const other = configure({ mine: proxied() }, ".gemini/settings.json");
    expect(await running.get("/servers/mine")).toMatchObject({ needsRewrite: true, configsDiffer: true });
    await rewrite("mine");
    expect(await running.get("/servers/mine")).toMatchObject({ needsRewrite: false, configsDiffer: false });
    rmSync(other);
  });

  test("a failed test names the folder that is gone, or the value that only the host has", async () => {
    const failing = { command: process.execPath, args: ["-e", "process.exit(3)"] };
    configure({ gone: { ...failing, cwd: "/no/such/folder" }, asks: { ...failing, env: { KEY: ASKED } } });
    expect((await running.api("POST", "/servers/gone/test")).body.error).toContain("/no/such/folder is gone");
    expect((await running.api("POST", "/servers/asks/test")).body.error).toContain(`${ASKED} has no value here`);
  });

  test("its replays use its decider", async () => {
    const figures = async (flow: string, ...flags: string[]) => {
      configure({ library: proxied("--flow", flow, ...flags) });
      const { points } = await running.get("/flows/any-name/sweep");
      return [(await running.get("/servers/library/projection")).lookups, points[5].savedTurns];
    };
    // Habit goes by the counts, and these say that the agent hardly ever asks.
    const flow = JSON.parse(readFileSync(join(running.home, "flows/library.flow.json"), "utf8"));
    const [binding] = flow.sites.get_member;
    binding.picks["nothing named"].of = 1200;
    const path = put(running.home, "flows/any-name.flow.json", JSON.stringify(flow));
    rmSync(join(running.home, "servers.json"));
    expect([await figures(path), await figures(path, "--flow-decider", "habit")]).toEqual([
      [12, 12],
      [0, 0],
    ]);
  });

  afterAll(() => configure({}));
});

test("a server that no config has cannot be reverted away, and keeps its flow from being deleted", async () => {
  await running.api("POST", "/servers", { name: "pasted", command: SHOP, mode: "serve", flow: "library" });
  const refused = [await running.api("POST", "/servers/pasted/revert"), await running.api("DELETE", "/flows/library")];
  expect(refused.map(({ status }) => status)).toEqual([409, 409]);
  expect(await running.get("/servers/pasted")).toMatchObject({ isRegistered: true, flow: "library" });
});

test("a folder that leads out of the data directory is named, and not just empty", async () => {
  const other = await startConsole();
  symlinkSync(scratch(), join(other.home, "logs"));
  const { warnings } = await other.get("/servers");
  await other.stop();
  expect(warnings).toEqual([expect.stringContaining("logs leads out of the data directory")]);
});

test("a damaged registry is named, hides no other server, and is not overwritten", async () => {
  writeFileSync(join(running.home, "servers.json"), "{oops");
  const { servers, warnings } = await running.get("/servers");
  expect([servers.map(({ name }) => name), warnings]).toEqual([["library"], [expect.stringContaining("servers.json")]]);
  expect((await running.api("POST", "/servers", { name: "s", command: ["s"] })).status).toBe(422);
  rmSync(join(running.home, "flows/library.flow.json"));
  const served = { command: SHOP, mode: "serve", flow: "library.candidate" };
  expect((await running.api("PUT", "/servers/library", served)).status).toBe(422);
  expect([registry(), existsSync(join(running.home, "flows/library.flow.json"))]).toEqual(["{oops", false]);
});

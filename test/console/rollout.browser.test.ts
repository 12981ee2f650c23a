// Changing servers from the pages: what they say is what happens, and nothing happens unasked.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { connect, HOST_NAMES, HOSTS, SMALL_SERVER, serveHttp, User } from "../hosts/user.ts";
import { ROOT } from "../support/programs.ts";
import { hasBrowser } from "./support/browser.ts";
import type { Running } from "./support/console.ts";
import { helpCustomers } from "./support/host.ts";
import { put, visit, writeLog, writeVisits } from "./support/logs.ts";
import { faultsOf, sharedBrowser } from "./support/pages.ts";

const SHOP = { command: process.execPath, args: [join(ROOT, "dist/stretto-demo-shop.js")] };

const read = ({ home }: Running, place: string) => readFileSync(join(home, place), "utf8");
const policyOf = (running: Running, name = "library") => JSON.parse(read(running, `policies/${name}.json`));

async function change(running: Running, change: object, name = "library") {
  const { digest } = await running.get(`/servers/${name}/rewrite?change=${encodeURIComponent(JSON.stringify(change))}`);
  expect((await running.api("POST", `/servers/${name}/rewrite`, { digest, change })).status).toBe(200);
}

/** Wraps `library` in Cursor's config, and learns its candidate. */
async function setUp(running: Running) {
  const config = put(running.userHome, ".cursor/mcp.json", JSON.stringify({ mcpServers: { library: SHOP } }));
  await change(running, {});
  writeVisits(running.home, 12);
  await running.runJob({ kind: "learn", server: "library" });
  return config;
}

const SERVED = { mode: "serve", flow: "library.candidate" };

describe.runIf(hasBrowser("the tests of changing servers"))("in a browser", () => {
  const open = sharedBrowser();

  test("a previous flow that is served stays as it is when jobs write new ones", async () => {
    const { running, page, go, click, agree } = await open();
    await setUp(running);
    const learnMore = (n: number) => {
      writeLog(running.home, `library/more${n}`, { said: `I am M-${n}.`, calls: visit(n) });
      return running.runJob({ kind: "learn", server: "library" });
    };
    await learnMore(20);
    const previous = read(running, "flows/library.candidate.previous.flow.json");
    await go("/servers/library");
    await click("Edit");
    await page.getByLabel("Mode").selectOption("serve");
    await page.getByLabel("Flow", { exact: true }).selectOption("library.candidate.previous");
    await click("Review the change");
    await agree();
    await learnMore(21);
    await running.runJob({ kind: "promote", server: "library" });
    expect(read(running, "flows/library.candidate.previous.flow.json")).not.toBe(previous);
    expect(readFileSync(policyOf(running).serve, "utf8")).toBe(previous);
  });

  test("a change that is cancelled is stored nowhere, and a threshold in use shows in the flow", async () => {
    const { running, page, go, click, see, agree, text, dialog } = await open();
    await setUp(running);
    await change(running, SERVED);
    // For a newer flow to be ready.
    for (let n = 0; n < 2; n++)
      writeLog(running.home, `library/short${n}`, { said: "Hello.", calls: visit(30 + n).slice(0, 1) });
    await running.runJob({ kind: "learn", server: "library" });
    const stored = () =>
      ["servers.json", "policies/library.json", "flows/library.flow.json"].map((it) => read(running, it));
    const before = stored();
    async function cancel() {
      await dialog.getByText("The policy").waitFor();
      await click("Cancel");
      expect(stored()).toEqual(before);
    }
    await go("/servers/library");
    await click("Serve it");
    await cancel();
    await click("Edit");
    await page.getByLabel("Holdout (%)").fill("7");
    await click("Review the change");
    await see("+ holdout: 0.07");
    await cancel();
    await go("/flows/library");
    await page.getByRole("slider").fill("17");
    await click("Use 90% for library");
    await cancel();

    await click("Use 90% for library");
    await agree();
    await page.reload();
    await see("threshold 90%, set for library (its own is 30%)");
    await see("Threshold 90%");
    expect(await page.locator(".binding.idle").count()).toBe(0);
    await change(running, { threshold: 0.999 });
    await page.reload();
    await see("Below the threshold");
    expect([await page.locator(".binding:not(.idle)").count(), await text()]).toEqual([
      0,
      expect.not.stringContaining("Threshold 30%"),
    ]);
    expect((await running.get("/flows")).flows[0]).toMatchObject({ id: "library", lookups: 0 });
  });

  test("a server whose config we cannot see is taken through shadow to serving", async () => {
    const { running, page, go, click, see, agree, button, follow } = await open();
    await click("Add a server");
    await page.getByLabel("Name").fill("shop");
    await page.getByLabel("Command", { exact: true }).fill(`"${SHOP.command}" "${SHOP.args[0]}"`);
    await click("Save");
    const config = put(
      running.userHome,
      "elsewhere.json",
      await page.getByRole("figure", { name: "the config" }).locator("pre").innerText(),
    );
    await helpCustomers(config, running.home, 0, 6);
    await go("/");
    await click("Learn a flow");
    await click("Try it in shadow");
    await agree();

    await see("Waiting for sessions in shadow");
    expect(await button("Promote").count()).toBe(0);
    await helpCustomers(config, running.home, 6, 12);
    await follow("Overview");
    await see("6 sessions in shadow so far");
    await click("Promote");
    await see("Leaving out 6 sessions");
    await click("Serve it");
    await agree();
    await see("Waiting for served sessions");
    await change(running, { holdout: null }, "shop");
    await helpCustomers(config, running.home, 12, 13);
    expect((await running.get("/sessions?has=lookups")).total).toBe(1);
  });

  test("a pasted entry that follows no policy is found out by its sessions", async () => {
    const { running, go, click, see, agree, dialog } = await open();
    writeVisits(running.home, 12);
    await running.runJob({ kind: "learn", server: "library" });
    await go("/servers/library");
    await click("Try it in shadow");
    await dialog.getByText("into your host once more").waitFor();
    await agree();
    writeLog(running.home, "library/later", { calls: visit(40) });
    await see("It is set to shadow, but its newest session ran in record mode");
  });

  test("learning asks which unmarked tools only read, and remembers", async () => {
    const { running, page, go, click, see } = await open();
    put(running.userHome, ".cursor/mcp.json", JSON.stringify({ mcpServers: { library: SHOP } }));
    await change(running, {});
    const tools = ["get_member", "get_loan", "renew_loan"].map((name) => ({ name }));
    for (let n = 0; n < 12; n++)
      writeLog(running.home, `library/s${n}`, { tools, said: `I am M-${n}.`, calls: visit(n) });
    await go("/");
    await click("Learn a flow");
    await see("Which of these tools only read?");
    expect(await faultsOf(page, "reads")).toEqual([]);
    await click("Learn");
    await click("Learn again");
    for (const name of ["get_member", "get_loan"]) await page.getByLabel(name).check();
    await click("Learn");
    await see("Learned 1 lookup");

    await go("/jobs");
    await click("Run a job");
    await page.getByLabel("get_loan").waitFor();
    expect(await Promise.all(tools.map(({ name }) => page.getByLabel(name).isChecked()))).toEqual([true, true, false]);
    expect(await running.runJob({ kind: "learn", server: "library" })).toMatchObject({
      commandLine: "stretto learn library --reads get_loan,get_member",
      output: expect.stringContaining("Learned 1 lookup"),
    });
    expect((await running.runJob({ kind: "learn", server: "library", reads: [] })).output).toContain("no lookup");
  });

  test("a test's result goes when the command changes, and an open quote is refused", async () => {
    const { running, page, go, click, see, text, dialog } = await open();
    await running.api("POST", "/servers", { name: "shop", command: [SHOP.command, ...SHOP.args] });
    await go("/servers/shop");
    await click("Test the connection");
    await see("It answers");
    await click("Edit");
    await page.getByLabel("Command", { exact: true }).fill('node "my server.js');
    await click("Save");
    await dialog.getByText('The command has a " that is never closed.').waitFor();
    await page.getByLabel("Command", { exact: true }).fill("/no/such/program");
    await click("Save");
    await see("Test the connection to see");
    expect(await text()).not.toMatch(/It answers|get_order/);
  });

  test("a damaged config is named on its servers' pages, which then offer no change", async () => {
    const { running, page, go, see, text } = await open();
    const config = await setUp(running);
    const { mcpServers } = JSON.parse(readFileSync(config, "utf8"));
    writeFileSync(config, JSON.stringify({ mcpServers: { ...mcpServers, plain: SHOP } }).slice(0, -1));
    for (const name of ["library", "plain"]) {
      await go(`/servers/${name}`);
      await see(/mcp\.json: line 1/);
      expect(await text()).not.toMatch(/No config|no such|Remove|Edit|Next/);
    }
    await go("/servers/library");
    await see("Until that file is mended");
    expect(await faultsOf(page, "damaged-config")).toEqual([]);
    await go("/servers");
    await see("Config unreadable");
    writeFileSync(config, JSON.stringify({ mcpServers }));
    put(running.home, "policies/library.json", "{oops");
    await go("/servers/library");
    await see("cannot read the policy");
  });

  test("another server's flow is never chosen unasked, and comes with a warning", async () => {
    const { running, page, go, click, see, text } = await open();
    await setUp(running);
    await running.api("POST", "/servers", { name: "other", command: ["other"] });
    await go("/servers/other");
    await click("Edit");
    await page.getByLabel("Mode").selectOption("serve");
    const flow = page.getByLabel("Flow", { exact: true });
    await click("Save");
    expect([await flow.inputValue(), policyOf(running, "other")]).toEqual(["", { stretto_policy: 1 }]);
    await flow.selectOption("library.candidate");
    await see("This flow was learned for library");
    expect(await faultsOf(page, "foreign-flow")).toEqual([]);

    put(running.home, "flows/other.flow.json", read(running, "flows/library.candidate.flow.json"));
    await go("/flows/other");
    await see("Its server has no other flow");
    expect(await text()).not.toContain("Nothing to review");
  });

  test("two tabs that edit one server keep each other's changes, and are shown a clash", async () => {
    const first = await open();
    await setUp(first.running);
    await change(first.running, SERVED);
    const second = await first.openTab();
    async function edit({ go, click, page }: typeof second, label: string, value: string) {
      await go("/servers/library");
      await click("Edit");
      await page.getByLabel(label).fill(value);
    }
    await edit(first, "Threshold (%)", "60");
    await edit(second, "Holdout (%)", "25");
    for (const tab of [first, second]) {
      await tab.click("Review the change");
      await tab.agree();
    }
    expect(policyOf(first.running)).toMatchObject({ threshold: 0.6, holdout: 0.25 });

    await edit(first, "Threshold (%)", "70");
    await edit(second, "Threshold (%)", "80");
    for (const tab of [first, second]) await tab.click("Review the change");
    await second.see("- threshold: 0.6");
    await first.agree();
    await second.click("Make this change");
    await second.see("no longer the one that was shown");
    await second.see("- threshold: 0.7");
    expect(policyOf(first.running).threshold).toBe(0.7);
    await second.agree();
    expect(policyOf(first.running)).toMatchObject({ threshold: 0.8, holdout: 0.25 });
  });

  test.each(HOST_NAMES)("%s: a server is wrapped, set to shadow and unwrapped", async (host) => {
    const user = new User();
    user.configure(host, { library: { command: process.execPath, args: [SMALL_SERVER], env: { KEY: "hunter2" } } });
    const original = user.read(HOSTS[host].file);
    const { running, go, click, see, agree, dialog } = await open({ home: user.data, userHome: user.home });
    await go("/servers/library");
    await click("Wrap it");
    await see("A backup is kept");
    expect(await dialog.innerText()).not.toContain("hunter2");
    await agree();
    const wrapped = user.read(HOSTS[host].file);

    writeVisits(user.data, 12);
    await running.runJob({ kind: "learn", server: "library" });
    await go("/servers/library");
    await click("Try it in shadow");
    await agree();
    expect(user.read(HOSTS[host].file)).toBe(wrapped);
    const client = await connect(host, user.servers(host).library);
    await client.callTool({ name: "echo", arguments: {} });
    await client.close();
    await see("1 session in shadow so far");

    await click("Unwrap");
    await agree();
    expect([user.read(HOSTS[host].file), existsSync(join(user.data, "policies/library.json"))]).toEqual([
      original,
      false,
    ]);
  });

  test("a URL server is tested and wrapped, and its calls arrive with its header", async () => {
    const [user, { url }] = [new User(), await serveHttp()];
    user.configure("cursor", { remote: { url, headers: { "X-Key": "hunter2" } } });
    const { running, page, go, click, see, agree, text } = await open({ home: user.data, userHome: user.home });
    await go("/servers/remote");
    await click("Test the connection");
    await see("1 of 1 tool can be looked up");
    await click("Wrap it");
    await agree();
    const client = await connect("cursor", user.servers("cursor").remote);
    expect(JSON.stringify(await client.callTool({ name: "echo", arguments: {} }))).toContain("hunter2");
    await see("Its sessions");
    expect(await text()).not.toContain("hunter2");

    await go("/servers");
    await click("Add a server");
    await page.getByLabel("Name").fill("added");
    await page.getByLabel("Reached by").selectOption("url");
    await page.getByLabel("URL").fill(url);
    await click("Save");
    await click("Test the connection");
    await see("It answers");
    expect((await running.get("/servers/added")).url).toContain(url);
  });

  test("wrapping a server that does not start says so", async () => {
    const { running, go, click, see, agree } = await open();
    const broken = { command: process.execPath, args: ["-e", "process.exit(3)"] };
    put(running.userHome, ".cursor/mcp.json", JSON.stringify({ mcpServers: { broken } }));
    await go("/servers/broken");
    await click("Wrap it");
    await agree();
    await see("broken does not start here");
  });

  test("a redaction that did not finish does not offer its copy", async () => {
    const { running, go, see, text } = await open();
    writeVisits(running.home, 3);
    const { id, copy } = await running.runJob({ kind: "redact", server: "library" });
    await go(`/jobs/${id}`);
    await see(`The copy is in ${copy}`);
    // What a job leaves when it is cancelled between two files.
    rmSync(join(copy, "s0.jsonl"), { force: true });
    const record = `console/jobs/${id}.json`;
    put(running.home, record, JSON.stringify({ ...JSON.parse(read(running, record)), status: "cancelled" }));
    await go(`/jobs/${id}`);
    await see("is incomplete and unchecked");
    expect(await text()).not.toContain("The copy is in");
  });
});

// Every page when it is empty, full and failing. Set CONSOLE_SCREENSHOTS to a folder to look at them.
import { existsSync, readdirSync } from "node:fs";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { hasBrowser, launchBrowser } from "./support/browser.ts";
import { type Running, type Start, startConsole } from "./support/console.ts";
import { put, writeJudged, writeLog } from "./support/logs.ts";
import { faultsOf, openPage, settled } from "./support/pages.ts";

const LISTS = ["", "sessions", "flows", "servers", "jobs", "trash"];

describe.runIf(hasBrowser("the tests of the console's pages"))("the pages", () => {
  let browser: Browser;
  let running: Running;
  let page: Page;
  let mishaps: string[];
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser.close());

  function withConsole(start: Start, fill?: () => Promise<void>) {
    beforeAll(async () => {
      running = await startConsole(start);
      await fill?.();
      ({ page, mishaps } = await openPage(browser, running));
    });
    afterAll(async () => {
      await page.context().close();
      await running.stop();
    });
  }

  async function check(name: string, path: string, text: string | RegExp, act?: () => Promise<unknown>) {
    await page.goto(`${running.origin}/${path}`);
    await act?.();
    await page.getByText(text).filter({ visible: true }).first().waitFor();
    await settled(page);
    expect([...mishaps, ...(await faultsOf(page, name))]).toEqual([]);
  }

  const click = (name: string | RegExp) => () => page.getByRole("button", { name }).first().click();
  const follow = (name: string | RegExp) => () => page.getByRole("main").getByRole("link", { name }).first().click();

  describe("empty", () => {
    withConsole({});
    test.each(LISTS)("/%s says how to start", (path) =>
      check(`empty-${path || "overview"}`, path, /Nothing is recorded yet|^No \w+ yet$|The trash is empty/),
    );
    test("the form for a server", () => check("empty-form", "servers", "Names only", click("Add a server")));
  });

  describe("full", () => {
    withConsole({ args: ["--demo"] }, async () => {
      await running.runJob({ kind: "promote", server: "shop" });
      const [oldest] = (await running.get("/sessions?mode=record")).sessions;
      await running.api("DELETE", `/sessions/${encodeURIComponent(oldest.id)}`);
    });
    test("the overview", () => check("full-overview", "", /95% interval \d/));
    test("sessions", () => check("full-sessions", "sessions", "33 sessions"));
    test("a lookup", () =>
      check("full-session", "sessions?mode=serve", "Where its arguments came from", async () => {
        await follow(/^I am/)();
        await page
          .getByRole("option", { name: /^Lookup/ })
          .first()
          .click();
      }));
    test("flows", () => check("full-flows", "flows", "In use"));
    test("a flow", () => check("full-flow", "flows/shop", "Net saving"));
    test("servers", () => check("full-servers", "servers", "Serve"));
    test("a server", () => check("full-server", "servers/shop", "It answers", click("Test the connection")));
    test("a rewrite", () => check("full-rewrite", "servers/shop", "A backup is kept", click("Unwrap")));
    test("jobs", () => check("full-jobs", "jobs", "stretto promote shop"));
    test("a job", () => check("full-job", "jobs", "Next.", follow(/Promote/)));
    test("the trash", () => check("full-trash", "trash", "Restore"));
    test("the demo leaves nothing behind", async () => {
      const { home } = await running.get("/about");
      expect(existsSync(home)).toBe(true);
      await running.stop();
      expect([existsSync(home), readdirSync(running.home), readdirSync(running.userHome)]).toEqual([false, [], []]);
    });
  });

  describe("failing", () => {
    withConsole({}, async () => {
      const { home, userHome } = running;
      writeJudged(home, "Please renew the book that I took out last month, and tell me when the other one is due.");
      put(home, "logs/library/broken.jsonl", '{"stretto_mcp_log":2}\nnot a line of a log\n');
      put(home, "flows/library.flow.json", '{"format":"stretto-flow","version":1}');
      put(userHome, ".cursor/mcp.json", '{"mcpServers": {');
      await running.api("POST", "/servers", { name: "missing", command: ["/no/such/program"] });
      writeLog(home, "idle/s", {});
    });
    test("the overview", () => check("failing-overview", "", /mcp\.json: line 1/));
    test("sessions", () => check("failing-sessions", "sessions", "Line 2 is not JSON."));
    test("a damaged log", () => check("failing-log", "sessions/library%2Fbroken", "This log is damaged"));
    test("a refused write", () =>
      check("failing-write", "sessions/library%2Fjudged?at=call-1", "The judge stopped it"));
    test("an offer", () => check("failing-offer", "sessions/library%2Fjudged?at=passed-0", "was below the threshold"));
    test("a session that is gone", () => check("failing-gone", "sessions/gone", "There is no such session."));
    test("flows", () => check("failing-flows", "flows", "Damaged"));
    test("a flow", () => check("failing-flow", "flows/library", "This flow cannot be read"));
    test("a server", () => check("failing-server", "servers/missing", "no such program", click("Test the connection")));
    test("a job", async () => {
      const { id } = await running.runJob({ kind: "audit", server: "library" });
      await check("failing-job", `jobs/${id}`, "exit code 2");
    });
    test("without the cookie, the page asks for the token and takes it", async () => {
      await page.context().clearCookies();
      await check("failing-locked", "trash?token=old", "That token is not the current one.");
      await page.getByLabel("Token").fill(running.token);
      // What was typed outlasts the page's next try.
      await page.waitForResponse(/about/);
      await page.keyboard.press("Enter");
      await page.getByText("The trash is empty").waitFor();
    });
    test("once the console has stopped, the page says so", async () => {
      await running.stop();
      await page.getByRole("link", { name: "Jobs" }).click();
      await page.getByText("The console does not answer").nth(1).waitFor();
      expect(await faultsOf(page, "failing-stopped")).toEqual([]);
    });
  });
});

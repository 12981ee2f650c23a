// The whole loop in a browser, from an empty directory, by keyboard alone.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { ROOT } from "../support/programs.ts";
import { hasBrowser, launchBrowser } from "./support/browser.ts";
import { type Running, startConsole } from "./support/console.ts";
import { helpCustomers } from "./support/host.ts";
import { conversationLines, logLines, put, visit, writeJudged } from "./support/logs.ts";
import { openPage, settled } from "./support/pages.ts";

const MAX_TABS = 80;

describe.runIf(hasBrowser("the console's browser tests"))("in a browser", () => {
  let browser: Browser;
  let running: Running;
  let page: Page;
  let mishaps: string[];
  let config: string;

  beforeAll(async () => {
    [browser, running] = await Promise.all([launchBrowser(), startConsole()]);
    ({ page, mishaps } = await openPage(browser, running));
  });
  afterEach(() => expect(mishaps).toEqual([]));
  afterAll(() => Promise.all([browser.close(), running.stop()]));

  async function tabTo(target: Locator): Promise<void> {
    await target.waitFor();
    for (let tabs = 0; !(await target.evaluate((element) => element === document.activeElement)); tabs++) {
      if (tabs > MAX_TABS) throw new Error(`Tab never reaches ${target}`);
      const isAhead = await target.evaluate(
        (element) => document.activeElement.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING,
      );
      await page.keyboard.press(isAhead ? "Tab" : "Shift+Tab");
    }
  }

  async function press(name: string | RegExp, role: "button" | "link" = "button"): Promise<void> {
    await tabTo(page.getByRole(role, { name, exact: true }).first());
    await page.keyboard.press("Enter");
  }

  async function type(label: string, text: string): Promise<void> {
    await tabTo(page.getByLabel(label, { exact: true }));
    await page.keyboard.insertText(text);
  }

  const see = (text: string | RegExp) => page.getByText(text).first().waitFor();

  async function rewrite(button: string) {
    await press(button);
    await press("Make this change");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    return JSON.parse(readFileSync(join(running.home, "policies/shop.json"), "utf8"));
  }

  test("the token leaves the address, and no script can read the cookie", async () => {
    await see("Nothing is recorded yet");
    expect([page.url(), await page.evaluate(() => document.cookie)]).toEqual([`${running.origin}/`, ""]);
  });

  test("a dialog closes by Escape, and gives the focus back", async () => {
    await press("Add a server");
    await page.keyboard.press("Escape");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    expect(await page.evaluate(() => document.activeElement.textContent)).toBe("Add a server");
  });

  test("a server is added and tested, and its config is copied", async () => {
    await press("Add a server");
    await type("Name", "shop");
    await type("Command", `"${process.execPath}" "${join(ROOT, "dist/stretto-demo-shop.js")}"`);
    await press("Save");
    await press("Test the connection");
    await see("4 of 5 tools can be looked up");
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await press("Copy the config");
    await page.getByRole("button", { name: "Copied" }).waitFor();
    config = put(running.userHome, ".claude.json", await page.evaluate(() => navigator.clipboard.readText()));
    await see("wrapped in");
    await see("This host has the server already");
  });

  test("recorded sessions appear without a reload, and can be searched", async () => {
    await press("Sessions", "link");
    await see("No sessions yet");
    await helpCustomers(config, running.home, 0, 10);
    await see("10 sessions");
    await type("Search sessions", "nobody");
    await press("Clear the filters");
    await see("10 sessions");
  });

  test("a flow is learned, and its graph and threshold are explored", async () => {
    await press("Overview", "link");
    await press("Learn a flow");
    await see("stretto learn shop");
    await press("Review the flow", "link");
    await press(/^After get_customer, look up\s+get_order/);
    await see("get_customer at $.orders[*]");
    const slider = page.getByRole("slider");
    await tabTo(slider);
    const before = await slider.getAttribute("aria-valuetext");
    await page.keyboard.press("Home");
    expect([before, await slider.getAttribute("aria-valuetext")]).toEqual([
      expect.stringMatching(/^30%: [1-9]\d* turns saved/),
      expect.stringMatching(/^5%: [1-9]/),
    ]);
  });

  test("it is tried in shadow, promoted and served", async () => {
    expect(await rewrite("Try it in shadow")).toHaveProperty("shadow");
    await helpCustomers(config, running.home, 10, 18);
    await press("Overview", "link");
    await press("Promote");
    await see(/kept/i);
    expect(await rewrite("Serve it")).toMatchObject({ serve: expect.any(String), holdout: 0.1 });

    await press("Servers", "link");
    await press("shop", "link");
    await press("Edit");
    await type("Holdout (%)", "0");
    await press("Review the change");
    await page.getByRole("dialog").getByText("No restart is needed").waitFor();
    expect(await page.locator(".diff").allInnerTexts()).toEqual(["- holdout: 0.1"]);
    await press("Cancel");
    await press("Edit");
    await type("Holdout (%)", "0");
    expect(Object.keys(await rewrite("Review the change")).join()).not.toMatch(/shadow|holdout/);
  });

  test("a lookup shows its reason, and its argument in the result that it came from", async () => {
    await helpCustomers(config, running.home, 20, 21);
    await press("Sessions", "link");
    await see("19 sessions");
    await press(/^I am shopper21@/, "link");
    await page
      .getByRole("option", { name: /^Lookup/ })
      .first()
      .waitFor();
    await tabTo(page.getByRole("listbox"));
    await page.keyboard.press("ArrowDown");
    await see("Why it was made");
    const details = page.getByRole("region", { name: "Details" });
    expect(await details.innerText()).toMatch(/% chance that the agent asks for it\s+Threshold 30%.*Evidence/s);
    expect(await details.locator("mark").allInnerTexts()).toEqual(["C121"]);
    await press("Go there");
    await see("The agent's call");
  });

  test("a session is deleted and restored, and emptying the trash asks first", async () => {
    await press("Delete");
    await see("18 sessions");
    await press("Trash", "link");
    await press("Empty the trash");
    await see("Delete 1 item for good?");
    await press("Cancel");
    await press("Restore");
    await see("The trash is empty");
    expect((await running.get("/sessions")).total).toBe(19);

    await running.api("DELETE", "/flows/shop.candidate");
    await press("Empty the trash");
    await press("Delete for good");
    await see("The trash is empty");
    expect(await running.get("/trash")).toEqual({ trash: [] });
  });

  test("a session full of HTML and script shows as text", async () => {
    const html = `<img src=x id=injected onerror=alert(1)><script>alert(2)</script></pre><b id=injected>'&amp;\`x\``;
    writeJudged(running.home, html);
    await page.goto(`${running.origin}/sessions?server=library`);
    await press(html, "link");
    await tabTo(page.getByRole("listbox"));
    await page.keyboard.press("Home");
    const details = page.getByRole("region", { name: "Details" });
    for (let row = 0; row < 7; row++) {
      await page.locator(`#step-${row}[aria-selected=true]`).waitFor();
      await settled(page);
      await details.locator("details").evaluateAll((all) => all.map((one) => one.setAttribute("open", "")));
      expect([await details.innerText(), await page.locator("#injected").count()]).toEqual([
        expect.stringContaining(html),
        0,
      ]);
      await page.keyboard.press("ArrowDown");
    }
  });

  test("of a session of 5,000 calls, only the rows in view are drawn", async () => {
    const calls = Array.from({ length: 2500 }, (_, n) => visit(n)).flat();
    put(running.home, "logs/long/s.jsonl", [...logLines("s", {}), ...conversationLines({ calls })]);
    await page.goto(`${running.origin}/sessions/long%2Fs`);
    await tabTo(page.getByRole("listbox"));
    await page.keyboard.press("End");
    await see("Book 2499");
    await page.locator("#step-4999").waitFor();
    expect(await page.getByRole("option").count()).toBeLessThan(60);
  });

  test("a read-only console offers no change", async () => {
    const viewer = await startConsole({ home: running.home, args: ["--read-only"] });
    await page.goto(viewer.address.replace("/?", "/servers/shop?"));
    await see("Read-only");
    for (const name of ["Edit", "Test the connection"])
      expect(await page.getByRole("button", { name }).isDisabled()).toBe(true);
    await page.close();
    await viewer.stop();
    mishaps = mishaps.filter((text) => !text.startsWith(viewer.origin));
  });
});

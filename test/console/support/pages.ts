import { AxeBuilder } from "@axe-core/playwright";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchBrowser } from "./browser.ts";
import { type Running, type Start, startConsole } from "./console.ts";

const PATIENCE_MS = 60_000;

/** A page that has traded the token, with all that went wrong in it: errors, refused content, outside requests. */
export async function openPage(browser: Browser, running: Running) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, reducedMotion: "reduce" });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const mishaps: string[] = [];
  page.on("pageerror", (error) => mishaps.push(error.message));
  page.on("dialog", (dialog) => mishaps.push(`a script opened a dialog: ${dialog.message()}`));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && mishaps.push(message.text()));
  page.on("request", (request) => request.url().startsWith(running.origin) || mishaps.push(request.url()));
  await page.goto(running.address);
  return { page, mishaps };
}

/** Waits until nothing on the page is loading. */
export async function settled(page: Page): Promise<void> {
  await page.waitForFunction(
    () =>
      document.querySelector("h1") &&
      !document.querySelector(".waiting") &&
      !document.body.textContent.includes("Replaying…"),
  );
}

/** What axe finds serious in light and in dark, and whether the page is wider than its window. */
export async function faultsOf(page: Page, name: string): Promise<string[]> {
  const faults: string[] = [];
  for (const [colorScheme, width] of [
    ["dark", 400],
    ["light", 400],
    ["dark", 1280],
    ["light", 1280],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const view = `${name}-${colorScheme}-${width}`;
    const folder = process.env.CONSOLE_SCREENSHOTS;
    if (folder) await page.screenshot({ path: `${folder}/${view}.png`, fullPage: true });
    if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)) faults.push(`${view}: too wide`);
    // Each theme and each width once is enough for axe, which is slow.
    if ((colorScheme === "dark") !== (width === 400)) continue;
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
    for (const { id, impact, nodes } of violations) {
      if (impact === "serious" || impact === "critical") faults.push(`${view}: ${id} at ${nodes[0].html}`);
    }
  }
  return faults;
}

/** Gives a function that starts a console and a page of their own for one test, in a browser that the tests share. */
export function sharedBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser.close());
  return async (start?: Start) => {
    const running = await startConsole(start);
    onTestFinished(() => void running.stop());
    async function openTab() {
      const { page, mishaps } = await openPage(browser, running);
      onTestFinished(async () => {
        await page.context().close();
        expect(mishaps).toEqual([]);
      });
      const button = (name: string | RegExp) => page.getByRole("button", { name, exact: true }).first();
      return {
        page,
        button,
        dialog: page.getByRole("dialog"),
        go: (path: string) => page.goto(running.origin + path),
        click: (name: string | RegExp) => button(name).click(),
        follow: (name: string | RegExp) => page.getByRole("link", { name, exact: true }).first().click(),
        see: (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first().waitFor(),
        text: () => page.getByRole("main").innerText(),
        /** Agrees to the change that the dialog shows. */
        async agree() {
          await button("Make this change").click();
          await page.getByRole("dialog").waitFor({ state: "detached" });
        },
      };
    }
    return { running, openTab, ...(await openTab()) };
  };
}

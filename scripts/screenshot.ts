// `npm run screenshot` takes docs/console.png: a lookup's reason, in a session that the demo has just served.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hasBrowser, launchBrowser } from "../test/console/support/browser.ts";
import { startConsole } from "../test/console/support/console.ts";
import { ROOT } from "../test/support/programs.ts";

if (!hasBrowser("the screenshot")) process.exit(1);
const folder = mkdtempSync(join(tmpdir(), "stretto-"));
const running = await startConsole({ home: folder, userHome: folder, args: ["--demo"] });
const browser = await launchBrowser();
try {
  const { sessions } = await running.get("/sessions?mode=serve&has=writes");
  const busiest = sessions.toSorted((a, b) => b.lookups - a.lookups)[0];
  const page = await browser.newPage({ viewport: { width: 1280, height: 760 }, deviceScaleFactor: 2 });
  await page.goto(`${running.origin}/sessions/${encodeURIComponent(busiest.id)}?token=${running.token}`);
  await page
    .getByRole("option", { name: /^Lookup/ })
    .nth(1)
    .click();
  await page.locator("mark").first().waitFor();
  await page.screenshot({ path: join(ROOT, "docs/console.png") });
  console.log("Wrote docs/console.png.");
} finally {
  await browser.close();
  await running.stop();
  rmSync(folder, { recursive: true });
}

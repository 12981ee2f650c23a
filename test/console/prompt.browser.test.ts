// Lookups on the user's message, from the Learn job to the session's page.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { playLibrary, TOOLS } from "../proxy/support/library.ts";
import { say } from "../proxy/support/messages.ts";
import { realRig } from "../proxy/support/rig.ts";
import { hasBrowser } from "./support/browser.ts";
import { writeLog } from "./support/logs.ts";
import { faultsOf, settled, sharedBrowser } from "./support/pages.ts";

const question = (n: number) => `Hello, my card is m${100 + n} and when is loan L${7000 + n} due?`;

describe.runIf(hasBrowser("the test of lookups on a message"))("in a browser", () => {
  const open = sharedBrowser();

  test("a flow is learned for messages, shows its conditions, and a session shows what rode on one", async () => {
    const { running, page, go, see, click, dialog } = await open();
    for (let n = 0; n < 12; n++) {
      const calls = [
        { tool: "get_member", args: { id: `m${100 + n}` }, result: '{"name":"N"}' },
        { tool: "get_loan", args: { id: `L${7000 + n}` }, result: '{"due":"Friday"}' },
      ];
      writeLog(running.home, `library/s${n}`, { tools: TOOLS, said: question(n), calls });
    }
    await go("/jobs");
    await click("Run a job");
    await dialog.getByLabel("Look up on the user's message").check();
    await click("Run");
    await see(/library\.candidate\.flow\.json/);

    await go(`/flows/${(await running.get("/flows")).flows[0].id}`);
    await see("That many users said:");
    await page
      .getByRole("button", { name: /look up get_loan/ })
      .first()
      .click();
    await see("only after get_member has succeeded");
    await settled(page);
    expect(await page.locator(".node").first().innerText()).toBe("the user's message");
    expect(await faultsOf(page, "message-flow")).toEqual([]);

    const flow = join(running.home, "flows/library.candidate.flow.json");
    const rig = await realRig([
      "--record",
      join(running.home, "logs/live"),
      "--flow",
      flow,
      "--flow-deadline",
      "60000",
    ]);
    await playLibrary(rig);
    await say(rig.host, question(50), { threadId: "t" });
    await rig.host.call("renew", { id: "L7050" }, { threadId: "t" });
    await rig.close();
    await go(`/sessions/${encodeURIComponent((await running.get("/sessions?server=live")).sessions[0].id)}`);
    await see("2 lookups");
    await page.getByRole("option", { name: /get_loan/ }).click();
    await see("Lookup, carried by the user's message");
    expect(await faultsOf(page, "message-session")).toEqual([]);
    await click("Go there");
    await see("Why it carried no more lookups");
    expect(await page.getByRole("option", { selected: true }).innerText()).toContain(question(50));
    await page.getByRole("option", { name: /renew/ }).click();
    await see("renew done for L7050");
  });
});

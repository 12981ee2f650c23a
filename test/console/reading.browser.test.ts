// Finding sessions, and reading what the pages say of them and of flows.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { INPUTS, librarian, libraryFolder, request, resultOf, TOOLS } from "../oracle/library.ts";
import { failWith, startStandIn } from "../oracle/stand-in.ts";
import { textResult } from "../proxy/support/peer.ts";
import { type Launch, realRig } from "../proxy/support/rig.ts";
import { scratch, stretto } from "../support/programs.ts";
import { hasBrowser } from "./support/browser.ts";
import type { Running } from "./support/console.ts";
import { type Exchange, put, visit, writeJudged, writeLog, writeVisits } from "./support/logs.ts";
import { faultsOf, sharedBrowser } from "./support/pages.ts";

const PHONE = { width: 390, height: 700 };
const KINDS = ["loan", "reservation", "fine", "branch", "membership_card"];
const READS = ["member", ...KINDS].map((kind) => ({ name: `get_${kind}`, annotations: { readOnlyHint: true } }));

/** The agent reads a member, and then one record of each of the first `used` kinds. */
function wideVisit(n: number, used = KINDS.length): Exchange[] {
  const ids = KINDS.map((kind) => [`${kind}_id`, `${kind.slice(0, 3)}-${n}7`]);
  return [
    { tool: "get_member", args: { id: `M-${n}` }, result: JSON.stringify(Object.fromEntries(ids)) },
    ...ids
      .slice(0, used)
      .map(([key, id], at) => ({ tool: `get_${KINDS[at]}`, args: { [key]: id }, result: '{"ok":1}' })),
  ];
}

async function learnWide(running: Running, from = 0, to = 12) {
  for (let n = from; n < to; n++) writeLog(running.home, `library/s${n}`, { tools: READS, calls: wideVisit(n) });
  await running.runJob({ kind: "learn", server: "library" });
  return join(running.home, "flows/library.candidate.flow.json");
}

/** Records one session through a real proxy, and gives the path of its page. */
async function record(
  running: Running,
  { flags, tools, answer, env }: { flags: string[]; tools: object[]; answer(params: any): unknown } & Launch,
  calls: [tool: string, args: object][],
) {
  const folder = join(running.home, "logs/live");
  const { host, server, close } = await realRig(["--record", folder, "--flow-deadline", "60000", ...flags], {
    env: { HOME: running.userHome, STRETTO_HOME: running.home, ...env },
  });
  server.onMessage = ({ id, method, params }) => {
    if (id !== undefined) server.send({ id, result: method === "tools/list" ? { tools } : textResult(answer(params)) });
  };
  for (const [tool, args] of calls) await host.call(tool, args);
  await close();
  return `/sessions/${encodeURIComponent((await running.get("/sessions?server=live")).sessions[0].id)}`;
}

describe.runIf(hasBrowser("the tests of reading sessions and flows"))("in a browser", () => {
  const open = sharedBrowser();

  test("each offer that was not made has its arguments and its one reason, and a limit is named", async () => {
    const { running, page, go, see } = await open();
    const flow = await learnWide(running);
    const allowed = KINDS.slice(1).map((kind) => `get_${kind}`);
    const flags = ["--flow", flow, "--flow-per-call", "2", "--flow-tools", allowed.join()];
    const tools = READS.map((tool) => (tool.name === "get_fine" ? { name: tool.name } : tool));
    const answer = ({ name }) => (name === "get_member" ? JSON.parse(wideVisit(50)[0].result) : {});
    await go(await record(running, { flags, tools, answer }, [["get_member", { id: "M-50" }]]));
    const details = page.getByRole("region", { name: "Details" });
    await see("The limit of 2 lookups for one call was reached");
    expect(await details.innerText()).not.toContain("No other offer");

    await page.getByRole("option", { name: /offered and not made/ }).click();
    await see(/^Offered and not made/);
    await details.getByText("Evidence").first().click();
    const text = await details.innerText();
    expect(text).toMatch(/get_loan\(loan_id: "loa-507"\)\s+The policy does not allow this tool/);
    expect(text).toMatch(/get_fine\(fine_id: "fin-507"\)\s+The server does not list this tool as read-only/);
    expect(text).toMatch(/_id: "\w+-507"\)\s+The limit of 2 lookups/);
    expect([/more likely/.test(text), /\d\.\d\d/.test(text)]).toEqual([true, false]);
    expect(await faultsOf(page, "offers")).toEqual([]);
  });

  test("the arbiter's and the judge's panels say what the model said, and when it said nothing", async () => {
    const { running, page, go, see } = await open();
    const [cwd, service] = [libraryFolder(), await startStandIn({ mind: librarian })];
    onTestFinished(() => void service.close());
    const flow = join(cwd, "a.flow.json");
    await stretto(["learn", ...INPUTS, "--oracle", "jev", "--out", flow], { cwd, env: { HOME: cwd, ...service.env } });
    const details = page.getByRole("region", { name: "Details" });
    async function show(ticket: number, reply: string) {
      const said = [request(ticket), "Shall I lend it?", reply].map((content, at) => ({
        role: at % 2 ? "assistant" : "user",
        content,
      }));
      const flags = ["--flow", flow, "--confirm-judge", "enforce", "--context", put(scratch(), "c.jsonl", said)];
      const answer = ({ name, arguments: args }) => resultOf(name, args);
      const calls: [string, object][] = [
        ["list_shelf", { shelf: `s${ticket}` }],
        ["lend", { id: `s${ticket}-a` }],
      ];
      await go(await record(running, { flags, tools: TOOLS, answer, env: service.env }, calls));
    }
    const select = (name: RegExp) => page.getByRole("option", { name }).first().click();

    await show(101, "Yes.");
    await select(/^Lookup/);
    await see(/The arbiter \(jev-1\.0\) set this chance\. The flow's own evidence gave \d+%/);
    expect(await faultsOf(page, "arbiter")).toEqual([]);
    await select(/lend.*Confirmed/);
    await see("The judge found that the user agreed");
    expect(await details.innerText()).toMatch(/100% likely, and \d+% is needed.*may refuse writes/s);

    await show(102, "Not sure.");
    await select(/offered and not made/);
    await see(/^The arbiter \(jev-1\.0\) set this chance/);
    await select(/lend.*Refused/);
    await see("The judge stopped it");

    service.behaviour.intercept = failWith(401);
    await show(103, "Yes, please.");
    await select(/^Lookup/);
    await see("The arbiter gave no answer, so the flow decided alone");
    expect(await details.innerText()).not.toContain("set this chance");
    await select(/Call:\s*lend/);
    await see("Why no answer");
  });

  test("flows that make the same lookups show no change, and others show theirs in percent", async () => {
    const { running, go, see, text } = await open();
    const path = await learnWide(running);
    const flow = JSON.parse(readFileSync(path, "utf8"));
    // As if other sessions had trained it: the counts differ, and so does a weight that changes no decision.
    const [{ without_conversation: scoring }] = flow.sites.get_member;
    Object.assign(scoring, { offered: 30, made: 12 });
    scoring.weights["base-rate"] += 2;
    put(running.home, "flows/library.flow.json", JSON.stringify(flow));
    await go("/flows/library");
    await see("No change: the flows make the same lookups.");
    await see("In a replay of 12 sessions, both make 60 lookups.");
    expect(await text()).not.toContain("decided differently");

    Object.assign(scoring, { made: 0, chance: 0.02, weights: { "base-rate": -12 } });
    put(running.home, "flows/library.flow.json", JSON.stringify(flow));
    await go("/flows/library");
    await see("both make 48 lookups. This one makes 0 more, and leaves out 12.");
    expect(await text()).toMatch(/no longer made \(chance \d+% → 2%, threshold 30%\)/);
  });

  test("five branches are all in view, and on a phone so are a tapped step's details and the dates", async () => {
    const { running, page, go, see, button } = await open();
    await learnWide(running);
    writeJudged(running.home);
    await go("/flows/library.candidate");
    await see("Net saving");
    const clipped = () =>
      page.locator(".graph").evaluate((graph) => {
        const frame = graph.getBoundingClientRect();
        const boxes = [...graph.querySelectorAll(".node, .binding")].map((node) => node.getBoundingClientRect());
        return boxes.filter((box) => box.left < frame.left || box.right > frame.right || box.bottom > frame.bottom)
          .length;
      });
    for (const width of [1600, 1280, 1000, 800, PHONE.width]) {
      await page.setViewportSize({ ...PHONE, width });
      await expect.poll(clipped, { timeout: 10_000 }).toBe(0);
      expect(await page.locator(".binding").count()).toBe(5);
    }
    const isInView = async (text: string | RegExp) => {
      const { y, height } = await page.locator(".inspector").getByText(text).first().boundingBox();
      return y >= 0 && y + height <= PHONE.height;
    };
    await button(/^After get_member, look up\s+get_reservation/).click();
    expect([await isInView("get_reservation"), await isInView("chance that the agent")]).toEqual([true, true]);
    expect(await faultsOf(page, "branches")).toEqual([]);

    await page.setViewportSize(PHONE);
    await go("/sessions/library%2Fjudged");
    await page
      .getByRole("option", { name: /^Lookup/ })
      .first()
      .click();
    expect(await isInView("chance that the agent")).toBe(true);
    for (const list of ["sessions", "flows", "jobs"]) {
      await go(`/${list}`);
      await see(/just now|min ago/);
    }
  });

  test("an address is found however it is pasted, and before those that only contain it", async () => {
    const { running, page, go, see } = await open();
    for (const [at, said] of [
      "Write to <a1@example.com>.",
      "I am ba1@example.com",
      "I am a1@example.com.au",
    ].entries()) {
      writeLog(running.home, `library/s${at}`, { said, calls: visit(5), startedUnixMs: 1000 * (at + 1) });
    }
    for (const typed of [
      "a1@example.com",
      " <A1@example.com>",
      "mailto:a1%40example.com?subject=Hi",
      "'a1@example.com'.",
    ]) {
      await go("/sessions");
      await page.getByLabel("Search sessions").fill(typed);
      await see("Found only inside a longer word");
      const [exact, partial] = await page.locator("tbody").allInnerTexts();
      expect([exact.match(/\S*a1@\S*/g), partial.match(/a1@/g)?.length], typed).toEqual([["<a1@example.com>."], 2]);
    }
  });

  test("going back from a session leads to the same place in its list", async () => {
    const { running, page, go, see, click, follow } = await open();
    writeVisits(running.home, 90);
    await go("/sessions?server=library&has=calls");
    await page.getByLabel("Search sessions").fill("book");
    await click("Older");
    const back = () => page.getByRole("main").getByRole("link", { name: "Sessions" }).click();
    for (const [n, leave] of [back, () => page.goBack(), () => click("Delete")].entries()) {
      await follow(new RegExp(`^I am M-${n}\\.`));
      await see("The agent's call");
      await leave();
      await see(/^51–\d+ of/);
      expect(new URL(page.url()).search).toBe("?server=library&has=calls&offset=50");
      expect(await page.getByLabel("Search sessions").inputValue()).toBe("book");
      expect(await page.evaluate(() => scrollY)).toBeGreaterThan(300);
    }
  });

  test("a double click deletes or restores once, however soon the page moves on", async () => {
    const { running, page, go, button } = await open();
    writeVisits(running.home, 4);
    await go("/sessions/s0");
    await button("Delete").dblclick();
    await button("Undo").waitFor();
    for (const id of ["s1", "s2", "s3"]) await running.api("DELETE", `/sessions/${id}`);
    await go("/trash");
    const posts: string[] = [];
    page.on("request", (request) => request.method() === "POST" && posts.push(request.url()));
    await button("Restore").hover();
    await page.mouse.down();
    await page.mouse.up();
    await expect.poll(() => page.locator("tbody tr").count(), { timeout: 60_000 }).toBe(3);
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await button("Restore").evaluate((element: HTMLElement) => [element.click(), element.click()]);
    await expect.poll(() => page.locator("tbody tr").count(), { timeout: 60_000 }).toBe(2);
    expect([posts.length, await page.locator(".toast.bad").count()]).toEqual([2, 0]);
  });

  test("the token unlocks with spaces around it, and as the whole address", async () => {
    const { running, page, go, see } = await open();
    for (const pasted of [` ${running.token} `, running.address]) {
      await page.context().clearCookies();
      await go("/trash");
      await page.getByLabel("Token").fill(pasted);
      await page.keyboard.press("Enter");
      await see("The trash is empty");
      expect(page.url()).toBe(`${running.origin}/trash`);
    }
  });

  test("a mistyped address shows the list, a bad field gets plain words, and Go there keeps the focus", async () => {
    const { running, page, go, see, click } = await open();
    writeJudged(running.home);
    for (const query of ["mode=bogus", "has=bogus", "offset=-1", "offset=1.5"]) {
      await go(`/sessions?${query}`);
      await see("1 session");
    }
    expect((await running.api("GET", "/sessions?mode=bogus")).body.error).toMatch(/^mode: give one of record, /);
    await go("/servers");
    await click("Add a server");
    await page.getByLabel("Name").fill("x".repeat(101));
    await page.getByLabel("Command").fill("x");
    await click("Save");
    await see("give at most 100 characters");

    await go("/sessions/library%2Fjudged?at=lookup-0-0");
    await click("Go there");
    await see("The agent's call");
    await page.keyboard.press("ArrowDown");
    await see("Why it was made");
  });
});

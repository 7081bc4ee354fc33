// The site of `pipec docs`, in a real browser with no network.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, after, test } from "node:test";

import axe from "axe-core";
import type { BrowserContextOptions, Locator, Page } from "playwright-core";

import { launch, repository, temporaryFolder, writeSite } from "./browser.ts";

const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
const PAGES = ["", "graph", "view/daily_revenue", "view/daily_revenue/revenue", "source/orders_load"];

const example = (name: string) => writeSite(join(repository, "examples", name));
const cdc = example("cdc");
const browser = await launch();
after(() => browser.close());

/** The test fails if the page throws, logs an error or asks for anything. */
async function open(t: TestContext, address: URL | string, options: BrowserContextOptions = {}) {
  const page = await browser.newPage({ offline: true, ...options });
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (it) => it.isNavigationRequest() || faults.push(`asked for ${it.url()}`));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(String(address));
  await page.locator("h1").waitFor();
  return page;
}

async function visit(page: Page, path: string) {
  await page.evaluate(async (hash) => {
    if (location.hash === hash) return;
    location.hash = hash;
    await new Promise((done) => addEventListener("hashchange", done, { once: true }));
    await new Promise(requestAnimationFrame);
  }, `#/${path}`);
}

const heading = (page: Page, name: string) => page.getByRole("heading", { level: 1, name, exact: true }).waitFor();
const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const texts = (within: Page | Locator, selector: string) => within.locator(selector).allTextContents();
const boxOf = async (it: Locator) => (await it.boundingBox()) ?? assert.fail("it is not shown");

/** The site of `cdc`, with the status that `tests/athena/site.rs` gets from real runs. */
function withStatus() {
  const site = example("cdc");
  const status = readFileSync(join(import.meta.dirname, "status.json"), "utf8");
  const ofView = /("name":"daily_revenue".*?"status":)null/;
  writeFileSync(site, readFileSync(site, "utf8").replace(ofView, `$1${status}`));
  return site;
}

test("two clicks say where the revenue comes from", async (t) => {
  const page = await open(t, cdc);
  await page.locator(".node", { hasText: "daily_revenue" }).click();
  await page.getByRole("link", { name: "revenue", exact: true }).click();
  await heading(page, "revenue");
  assert.deepEqual(await texts(page, ".answer a"), ["order_changes.amount", "orders_load.amount"]);
  assert.deepEqual(await texts(page, ".answer pre"), ["sum(amount)"]);
  assert.deepEqual(await texts(page, ".card .head"), ["order_changes", "orders_load", "orders", "daily_revenue"]);
  const choosers = await texts(region(page, "What filters, joins or groups it"), "dd");
  assert.deepEqual(choosers.slice(0, 2), ["filtered byorders.status", "grouped byorders.created_at"]);
});

test("a source's column says what uses it, and how", async (t) => {
  const page = await open(t, `${cdc}#/source/order_changes/status`);
  assert.deepEqual(await texts(region(page, "What uses it"), "dl > div"), [
    "orders.statuscopied fromorder_changes.status",
    "Rows of daily_revenuefiltered byorders.status",
  ]);
});

test("a table's page has its facts, columns, SQL and what is trusted", async (t) => {
  const page = await open(t, `${cdc}#/view/daily_revenue`);
  assert.match(await page.locator(".lead").innerText(), /^Orders and revenue/);
  assert.ok((await texts(page, ".facts div")).includes("ScheduleAt every run"));
  assert.match((await texts(page, "tbody tr"))[2], /^revenuedecimal\(38,2\)The sum of/);
  const sql = region(page, "SQL").locator("pre");
  assert.match(await sql.innerText(), /^SELECT date\(created_at\).*\nFROM orders\n/);
  await page.getByRole("button", { name: "In a run" }).click();
  assert.match(await sql.innerText(), /MERGE INTO cdc\.daily_revenue/);
  assert.match(await region(page, "Taken on trust").innerText(), /changed_at is never NULL/);
});

test("the keyboard alone searches and follows links", async (t) => {
  const page = await open(t, cdc);
  await page.keyboard.press("/");
  await page.keyboard.type("REVEN");
  assert.deepEqual(await texts(page, "[role=option] b"), ["daily_revenue.revenue", "daily_revenue", "daily_revenue.day", "daily_revenue.orders"]);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await heading(page, "daily_revenue");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await heading(page, "day");
  await page.goBack();
  await heading(page, "daily_revenue");

  await page.keyboard.press("Control+k");
  await page.keyboard.type("until plan");
  assert.deepEqual(await texts(page, "[role=option] b"), ["customer_history"]);
  await page.keyboard.type("x");
  await page.keyboard.press("Enter");
  assert.deepEqual(await texts(page, "[role=status]"), ["0 results"]);
  await page.keyboard.press("Escape");
  assert.ok(await page.getByRole("dialog").isHidden());
});

test("the graph has the reach on its edges, and narrows to one view's neighbours", async (t) => {
  const page = await open(t, `${example("product_analytics")}#/graph`);
  assert.equal(await page.locator(".node").count(), 4);
  assert.ok((await texts(page, ".wires text")).includes("D−27 … D"));
  await page.getByLabel("Narrow to").selectOption("active_users_28d");
  await page.reload();
  assert.deepEqual(await texts(page, ".node b"), ["events", "active_users_28d"]);
  assert.deepEqual(await texts(page, ".wires text"), ["D−27 … D"]);
});

test("the graph zooms and moves by wheel, button, key and drag", async (t) => {
  const page = await open(t, `${cdc}#/graph`);
  const node = page.locator(".node[title=orders]");
  await node.hover();
  const first = await boxOf(node);
  await page.mouse.wheel(0, -100);
  await page.waitForFunction(() => !/scale\(1\)|scale\(0/.test(document.querySelector<HTMLElement>(".sheet")!.style.transform));
  const zoomed = await boxOf(node);
  assert.ok(zoomed.width > first.width);
  await page.getByRole("button", { name: "Zoom out" }).click();
  assert.ok((await boxOf(node)).width < zoomed.width);
  await page.keyboard.press("0");
  await page.keyboard.press("ArrowDown");
  assert.deepEqual(await boxOf(node), { ...first, y: first.y - 80 });

  await node.hover();
  await page.mouse.down();
  await page.mouse.move(first.x + first.width / 2 + 50, first.y - 80 + first.height / 2, { steps: 3 });
  await page.mouse.up();
  assert.equal(Math.round((await boxOf(node)).x - first.x), 50);
  assert.ok(page.url().endsWith("#/graph"), "a drag is no click");
});

test("on a phone nothing overflows, and two fingers zoom", async (t) => {
  const page = await open(t, withStatus(), PHONE);
  for (const path of PAGES) {
    await visit(page, path);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, path);
  }
  await visit(page, "graph");
  const node = page.locator(".node").first();
  const before = await boxOf(node);
  const session = await page.context().newCDPSession(page);
  for (const [type, spread] of [["touchStart", 30], ["touchMove", 60], ["touchMove", 90]] as const) {
    const touchPoints = [-spread, spread].map((by, id) => ({ id, x: 180 + by, y: 250 }));
    await session.send("Input.dispatchTouchEvent", { type, touchPoints });
  }
  await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  assert.ok((await boxOf(node)).width > 2 * before.width);
});

for (const colorScheme of ["light", "dark"] as const) {
  test(`axe finds no fault of contrast, names or roles in ${colorScheme}`, async (t) => {
    const page = await open(t, withStatus(), { colorScheme });
    await page.evaluate(axe.source);
    const faults = async () => {
      const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ preload: false })");
      return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    };
    for (const path of PAGES.slice(0, 4)) {
      await visit(page, path);
      assert.deepEqual(await faults(), [], path);
    }
    await page.keyboard.press("/");
    assert.deepEqual(await faults(), []);
  });
}

test("the theme follows the system until it is switched", async (t) => {
  const page = await open(t, cdc, { colorScheme: "dark" });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await background();
  await page.getByRole("button", { name: "Switch between light and dark" }).click();
  await page.reload();
  assert.deepEqual([dark, await background()], ["rgb(14, 16, 20)", "rgb(251, 251, 252)"]);
});

test("the calendar shows each day's state", async (t) => {
  const page = await open(t, `${withStatus()}#/view/daily_revenue`);
  const days = await page.locator(".months i").evaluateAll((all) => all.map((it) => it.className[0] ?? "."));
  assert.equal(days.join(""), `ss${"w".repeat(17)}uu${"w".repeat(11)}oo${".".repeat(26)}`);
  assert.match(await region(page, "Status").innerText(), /2 periods unfinished.*\n2024-01-20 … 2024-01-21/);
});

test("text from a project stays text", async (t) => {
  const page = await open(t, writeSite(join(import.meta.dirname, "hostile.pipe")));
  const shows = async (text: string) => {
    await page.getByText(text).filter({ visible: true }).first().waitFor();
    assert.equal(await page.locator("img, iframe, [onload], main script, [href^=javascript]").count(), 0);
  };
  await shows("</script><script>window.injected = 1</script><!--");
  await page.locator(".node[title=shown]").click();
  await shows("<b>bold</b> &amp; [a link](javascript:alert(1))");
  await shows("/* <!-- <script> */");
  await page.getByText("quiet").click();
  await shows("<iframe src=//example.com>");
  await page.locator("tbody th a").click();
  await heading(page, "<img src=x> #/%z?");
  await shows("</script><svg onload=window.injected=1>");
  await page.keyboard.press("/");
  await page.keyboard.type("<img");
  await shows("<img src=x onerror=window.injected=1>");
  await page.keyboard.press("Escape");
  await visit(page, "view/<img src=x>%");
  await heading(page, "Not found");
  assert.equal(await page.evaluate("window.injected"), undefined);
});

test("an empty project has a site", async (t) => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, "main.pipe"), "project: empty {}");
  const page = await open(t, writeSite(folder));
  assert.match(await page.locator(".lead").innerText(), /^No tables/);
  await visit(page, "graph");
  await heading(page, "Graph");
});

test("every link leads to a page, with exports, data sets and explores too", async (t) => {
  const page = await open(t, cdc);
  for (const name of ["appflow", "sweets", "flights"]) {
    await page.goto(example(name).href);
    const titles = await page.evaluate(async () => {
      const [links, found] = [new Set(["#/graph"]), [] as string[]];
      for (const link of links) {
        location.hash = link;
        await new Promise((done) => addEventListener("hashchange", done, { once: true }));
        found.push(document.title);
        for (const it of document.querySelectorAll("a")) links.add(it.hash);
      }
      return found;
    });
    assert.ok(titles.length > 10, name);
    assert.deepEqual(titles.filter((title) => title.startsWith("Not found")), [], name);
  }
});

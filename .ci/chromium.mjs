// @ts-check
// Opens the sites that crates/dashboard-gen/tests/site/browser.rs built, at two widths, with JavaScript on and off.
// Usage: node chromium.mjs TOOLS SITES, where TOOLS holds playwright-core and axe-core.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { delimiter, extname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {{width: number, scripts: boolean, scheme: "light" | "dark"}} Reader */

const [tools, sites] = process.argv.slice(2).map((path) => resolve(path));
const require = createRequire(join(tools, "index.js"));
/** @type {import("playwright-core").BrowserType} */
const chromium = require("playwright-core").chromium;
/** @type {string} */
const axe = require("axe-core").source;

/** @type {Reader[]} */
const READERS = [
  { width: 1280, scripts: true, scheme: "light" },
  { width: 360, scripts: true, scheme: "dark" },
  { width: 1280, scripts: false, scheme: "dark" },
  { width: 360, scripts: false, scheme: "light" },
];
/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml" };
/** The morning on which the showcase was built. */
const BUILT = new Date("2026-02-14T08:00:00Z");

/** @param {string} folder @param {string} start @returns {string[]} */
const pagesOf = (folder, start) => readdirSync(join(sites, folder)).filter((name) => name.startsWith(start) && name.endsWith(".html")).map((name) => `${folder}/${name}`);

const PAGES = [
  ...["index.html", "guide.html", "sanitizers/index.html", "ci-health/index.html"].map((page) => `showcase/${page}`),
  ...["nightly", "acceptance", "kernels-npu1", "races", "placer"].map((suite) => `showcase/suites/${suite}/index.html`),
  ...["w-inference", "run-144-1", "runs"].map((page) => `showcase/suites/nightly/${page}.html`),
  ...pagesOf("showcase/suites/kernels-npu1", "w-kernels___exp"),
  ...["awkward/index.html", "awkward/suites/nightly/index.html", ...pagesOf("awkward/suites/nightly", "w-_")],
  ...["docs/docs/index.html", "docs/docs/use.html", "empty/index.html"],
];

// Each site lies under a sub-path, as on GitHub Pages.
const server = createServer((request, response) => {
  const file = join(sites, new URL(request.url ?? "/", "http://localhost").pathname);
  if (!existsSync(file)) return void response.writeHead(404).end();
  response.writeHead(200, { "content-type": `${TYPES[extname(file)] ?? "text/plain"}; charset=utf-8` }).end(readFileSync(file));
});
await new Promise((listening) => server.listen(0, "127.0.0.1", () => listening(null)));
const served = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}/`;
const onDisk = `${pathToFileURL(sites)}/`;

const browser = await chromium.launch({
  executablePath: (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
/** @type {string[]} */
const faults = [];

/** A tab in which any error, dialog or outside request is a fault. @param {Reader} reader @returns {Promise<Page>} */
async function tab({ width, scripts, scheme }) {
  const page = await browser.newPage({ viewport: { width, height: 900 }, javaScriptEnabled: scripts, colorScheme: scheme });
  page.setDefaultTimeout(120_000);
  /** @param {string} what */
  const fault = (what) => faults.push(`${page.url()}: ${what}`);
  page.on("console", (message) => message.type() === "error" && fault(message.text()));
  page.on("pageerror", (error) => fault(error.message));
  page.on("dialog", (dialog) => (fault("a script in a name ran"), dialog.dismiss()));
  await page.route((url) => ![served, onDisk].some((base) => url.href.startsWith(base)), (route) => {
    fault(`outside request to ${route.request().url()}`);
    return route.abort();
  });
  return page;
}

/** @param {Reader} reader @returns {Promise<void>} */
async function audit(reader) {
  const page = await tab(reader);
  for (const path of PAGES) {
    const where = `${path} at ${reader.width} px, ${reader.scheme}, scripts ${reader.scripts ? "on" : "off"}`;
    await page.goto((reader.width > 1000 ? served : onDisk) + path);
    const width = await page.evaluate(() => document.documentElement.scrollWidth);
    if (width > reader.width) faults.push(`${where}: it scrolls sideways, to ${width} px`);
    if (!(await page.locator("h1").isVisible())) faults.push(`${where}: it has no heading`);
    // axe is itself a script.
    if (!reader.scripts) continue;
    await page.evaluate(axe);
    /** @type {import("axe-core").Result[]} */
    const violations = await page.evaluate("axe.run({preload: false, resultTypes: ['violations']}).then((found) => found.violations)");
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    faults.push(...serious.map(({ id, nodes }) => `${where}: ${id} at ${nodes[0].html.slice(0, 160)}`));
  }
  await page.close();
}

/** @returns {Promise<void>} */
async function useWithoutScripts() {
  const page = await tab(READERS[2]);
  await page.goto(`${onDisk}showcase/ci/index.html`);
  await page.getByRole("link", { name: "inference::bf16" }).first().click();
  const chart = page.locator("figure svg").first();
  const box = (await chart.boundingBox()) ?? assert.fail("the chart is not shown");
  await page.mouse.click(box.x + (box.width * 391) / 400, box.y + box.height / 2);
  await page.waitForURL(/run-144-1\.html$/);
  await page.getByRole("link", { name: "log", exact: true }).click();
  assert.match(await page.locator("body").innerText(), /logits differ/);
}

/** @returns {Promise<void>} */
async function useWithScripts() {
  const page = await tab(READERS[0]);
  for (const days of [35, 0]) {
    await page.clock.setFixedTime(BUILT.getTime() + days * 86_400_000);
    await page.goto(`${served}showcase/index.html`);
    assert.equal(await page.getByText("this page does not have it").isVisible(), days > 0);
    assert.match(await page.locator(".lede").innerText(), days > 0 ? /35 days ago/ : /2 hours ago/);
  }
  await page.keyboard.press("Tab");
  assert.equal(await page.locator(":focus").innerText(), "Skip to the content");
  await page.getByRole("button", { name: "Dark" }).click();
  await page.goto(`${served}showcase/suites/nightly/runs.html`);
  assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
  await page.getByRole("searchbox").fill("broken");
  assert.equal(await page.locator("tbody tr:visible").count(), 1);
  await page.goto(`${served}showcase/suites/nightly/w-gpu_smoke.html`);
  await page.locator("figure svg").first().hover();
  assert.match(await page.locator("figcaption b").first().innerText(), /^2026-01-\d\d: ≈ (19\d|200)$/);
}

try {
  for (const reader of READERS) await audit(reader);
  await useWithoutScripts();
  await useWithScripts();
} finally {
  await browser.close();
  server.close();
  faults.forEach((fault) => console.error(fault));
}
console.log(`${PAGES.length} pages in ${READERS.length} ways: ${faults.length} faults`);
process.exitCode = faults.length > 0 ? 1 : 0;

// @ts-check
// Chromium, and a server for the sites that ../site/browser.rs built.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { delimiter, extname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {{width: number, scripts: boolean, scheme: "light" | "dark"}} Reader */

const [tools, sites] = process.argv.slice(2, 4).map((path) => resolve(path));
const require = createRequire(join(tools, "index.js"));
/** @type {import("playwright-core").BrowserType} */
const chromium = require("playwright-core").chromium;
/** @type {string} */
const axe = require("axe-core").source;

/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml" };
/** The morning on which the sites were built. */
export const BUILT = new Date("2026-02-14T08:00:00Z");

/** @param {string} folder @param {string} start @returns {string[]} */
export const pagesOf = (folder, start) => readdirSync(join(sites, folder)).filter((name) => name.startsWith(start) && name.endsWith(".html")).map((name) => `${folder}/${name}`);

// Each site lies under a sub-path, as on GitHub Pages.
const server = createServer((request, response) => {
  const file = join(sites, new URL(request.url ?? "/", "http://localhost").pathname);
  if (!existsSync(file)) return void response.writeHead(404).end();
  response.writeHead(200, { "content-type": `${TYPES[extname(file)] ?? "text/plain"}; charset=utf-8` }).end(readFileSync(file));
});
await new Promise((listening) => server.listen(0, "127.0.0.1", () => listening(null)));
export const served = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}/`;
export const onDisk = `${pathToFileURL(sites)}/`;

const browser = await chromium.launch({
  executablePath: (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
/** @type {string[]} */
export const faults = [];

/** A tab in which any error, dialog or outside request is a fault. @param {Partial<Reader>} [reader] @returns {Promise<Page>} */
export async function tab({ width = 1280, scripts = true, scheme = "light" } = {}) {
  const page = await browser.newPage({ viewport: { width, height: 900 }, javaScriptEnabled: scripts, colorScheme: scheme });
  page.setDefaultTimeout(60_000);
  if (scripts) await page.clock.setFixedTime(BUILT);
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

/** Waits until the first match holds this text. @param {Page} page @param {string} selector @param {RegExp} wanted @returns {Promise<void>} */
export async function sees(page, selector, wanted) {
  let text = "";
  for (const end = Date.now() + 30_000; Date.now() < end; await new Promise((later) => setTimeout(later, 50))) {
    text = (await page.locator(selector).first().innerText()).replace(/\s+/g, " ");
    if (wanted.test(text)) return;
  }
  throw new Error(`${page.url()}: ${selector} does not match ${wanted}: ${text.slice(0, 2000)}`);
}

/** No sideways scrolling, a heading, and nothing that axe objects to. @param {Page} page @param {boolean} [scripts] axe is itself a script @returns {Promise<void>} */
export async function audit(page, scripts = true) {
  const allowed = page.viewportSize()?.width ?? 0;
  const where = `${page.url()} at ${allowed} px, scripts ${scripts ? "on" : "off"}`;
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  if (width > allowed) faults.push(`${where}: it scrolls sideways, to ${width} px`);
  if (!(await page.locator("h1").isVisible())) faults.push(`${where}: it has no heading`);
  if (!scripts) return;
  await page.evaluate(axe);
  /** @type {import("axe-core").Result[]} */
  const violations = await page.evaluate("axe.run({preload: false, resultTypes: ['violations']}).then((found) => found.violations)");
  faults.push(...violations.map(({ id, nodes }) => `${where}: ${id} at ${nodes[0].html.slice(0, 160)}`));
}

/** @returns {Promise<void>} */
export const closeTabs = async () => void (await Promise.all(browser.contexts().map((context) => context.close())));

/** @returns {Promise<void>} */
export async function stop() {
  await browser.close();
  server.close();
}

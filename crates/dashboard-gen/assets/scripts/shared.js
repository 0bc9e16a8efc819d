// @ts-check
// What the other scripts share. They are joined into one, and every page reads fully without it.
"use strict";

/**
 * The data that `src/lookup/` writes.
 * @typedef {{name: string, dir: string, due: string?, isOld: boolean}} Suite
 * @typedef {{suites: Suite[], units: [string, string, number][], usualMove: number}} Site
 * @typedef {{id: string, time: string, commit: string?, page: string, isScheduled: boolean, isMeasured: boolean, isDisturbed: boolean,
 *   hasChanges: boolean, state: string, word: string, device: string?, labels: [string, string][]}} Run
 * @typedef {{name: string, runs: number, labels: [string, string][]}} Month
 * @typedef {{name: string, run: number?, month: number?, isExact: boolean}} Tag
 * @typedef {[name: string, unit: string | null, sign: number, isExact: boolean]} Metric
 * @typedef {[key: string, file: string | null, state: string, word: string, workload: number, metrics: number[]]} StoredCell
 * @typedef {{runs: Run[], first: number, months: Month[], tags: Tag[], workloads: [string, string][], findings: [string, string][],
 *   metrics: Metric[], cells: StoredCell[], noise: string, seriesPerFile: number, speed: (number | null)[][], speedNoise: number?}} StoredCatalogue
 * @typedef {{key: string, file: string?, state: string, word: string, workload: number, metrics: Metric[], place: number, series: number, lower: string}} Cell
 * @typedef {Omit<StoredCatalogue, "cells"> & Suite & {cells: Cell[], byKey: Map<string, Cell>}} Catalogue
 * @typedef {Node | string | false | null | undefined} Child
 */

const { root: ROOT = "", build: BUILD = "" } = document.documentElement.dataset;

/** @type {Record<string, string>} */
const GLYPHS = { failing: "✕", broken: "!", unreadable: "?", late: "◷", regressed: "↘", flaky: "~", partial: "◐", old: "◷", recording: "◆", excused: "≈", passing: "✓", skipped: "○", unknown: "·" };

/** @param {string} selector @param {ParentNode} [within] @returns {HTMLElement[]} */
const all = (selector, within = document) => /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/** @param {Child[]} children @returns {(Node | string)[]} */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/** A string among the children is always text. @template {Element} T @param {T} element @param {Record<string, string | number>} attributes @param {Child[]} children @returns {T} */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...present(children));
  return element;
}

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {Record<string, string | number>} [attributes] @param {Child[]} children @returns {HTMLElementTagNameMap[T]} */
const make = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

/** @param {string} label @param {(button: HTMLButtonElement) => void} act @returns {HTMLButtonElement} */
function button(label, act) {
  const made = make("button", { type: "button" }, label);
  made.addEventListener("click", () => act(made));
  return made;
}

/** @param {string} state @param {string} word @returns {HTMLElement} */
const badge = (state, word) => make("span", { class: `badge ${state}` }, make("i", { "aria-hidden": "true" }, GLYPHS[state]), ` ${word}`);

/** @param {Child[]} children @returns {HTMLElement} */
const quiet = (...children) => make("span", { class: "quiet" }, ...children);

/** @param {number} number @param {string} noun @returns {string} */
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** As the pages spell a measurement. @param {number} value @param {string?} [unit] @returns {string} */
const amount = (value, unit) => `${Math.abs(value) >= 1000 && Math.abs(value) < 1e15 ? Number(value.toPrecision(7)).toFixed(0) : Number(value.toPrecision(4))}${unit ? ` ${unit}` : ""}`;

/** @param {string?} [time] @returns {boolean} */
const isPast = (time) => Date.now() > Date.parse(time ?? "");

/** @param {Suite} suite @returns {boolean} */
const isOld = (suite) => suite.isOld || isPast(suite.due);

/** A badge for anything in a suite's newest results. @param {Suite} suite @param {string} state @param {string} word @returns {HTMLElement} */
const agedBadge = (suite, state, word) => (isOld(suite) && ["passing", "recording", "excused"].includes(state) ? badge("old", `${word}, old`) : badge(state, word));

/** @param {Catalogue} suite @param {Cell} cell @returns {string} */
const cellHref = (suite, cell) => ROOT + suite.dir + (cell.file ?? `cells.html?${new URLSearchParams({ cells: cell.key })}`);

/** @param {Catalogue} suite @param {Cell} cell @returns {HTMLElement} */
const cellLink = (suite, cell) => make("a", { href: cellHref(suite, cell) }, make("code", {}, cell.key));

/** A table as the pages have them. @template T @param {string} label @param {[string, string][]} columns @param {T[]} items @param {(item: T) => Child[]} row @returns {HTMLElement} */
function table(label, columns, items, row) {
  const STEP = 100;
  const body = make("tbody");
  const more = button("", () => {
    const shown = body.rows.length;
    body.append(...items.slice(shown, shown + STEP).map((item) => make("tr", {}, ...row(item).map((child, at) => make("td", { class: columns[at][1], "data-name": columns[at][0] }, child)))));
    more.hidden = body.rows.length === items.length;
    more.textContent = `Show more of the other ${(items.length - body.rows.length).toLocaleString("en")}`;
  });
  more.click();
  const head = make("thead", {}, make("tr", {}, ...columns.map(([name, style]) => make("th", { scope: "col", class: style }, name))));
  const style = `panel scroll${columns.some(([, style]) => style.includes("wide")) ? " stacks" : ""}`;
  return make("div", { class: "listed" }, make("div", { class: style, tabindex: 0, role: "group", "aria-label": label }, make("table", {}, head, body)), more);
}

/** @returns {URLSearchParams} */
const query = () => new URLSearchParams(location.search);

/** Keeps a choice in the address, where a link and the Back button find it. @param {Record<string, string | string[]>} values */
function remember(values) {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(values)) {
    url.searchParams.delete(name);
    for (const one of [value].flat().filter(Boolean)) url.searchParams.append(name, one);
  }
  url.search = url.search.replaceAll("%40", "@");
  // Safari refuses more than a hundred in ten seconds.
  try { history.replaceState(null, "", url); } catch {}
}

/** `suite@name` as its two parts; a suite's name has no `@`. @param {string} text @returns {[string, string]} */
const splitSuite = (text) => (text.includes("@") ? [text.slice(0, text.indexOf("@")), text.slice(text.indexOf("@") + 1)] : ["", text]);

/** The words of a search, all of which a text must have. @param {string} typed @returns {(lower: string) => boolean} */
function matcher(typed) {
  const words = typed.toLowerCase().split(/\s+/);
  return (lower) => words.every((word) => lower.includes(word));
}

/** @template T @param {(key: string) => Promise<T>} get @returns {(key: string) => Promise<T>} */
function once(get) {
  /** @type {Map<string, Promise<T>>} */
  const known = new Map();
  return (key) => {
    const got = known.get(key) ?? get(key);
    known.set(key, got);
    got.catch(() => known.delete(key));
    return got;
  };
}

/** @type {(path: string) => Promise<any>} */
const load = once((path) => new Promise((done, fail) => {
  /** @type {HTMLScriptElement & {build?: string, data?: unknown}} */
  const script = make("script", { src: `${ROOT}${path}.js?${BUILD}` });
  script.onload = () => (script.build === BUILD ? done(script.data) : fail(new Error("The site was rebuilt. Reload this page.")));
  script.onerror = () => fail(new Error("Its data could not be loaded. Reload this page."));
  document.head.append(script);
}));

/** @returns {Promise<Site>} */
const loadSite = () => load("lookup");

/** @type {(suite: string) => Promise<Catalogue>} */
const loadCatalogue = once(async (name) => {
  const suite = (await loadSite()).suites.find((known) => known.name === name);
  if (!suite) throw new Error(`No suite named “${name}” has runs.`);
  /** @type {StoredCatalogue} */
  const stored = await load(`${suite.dir}lookup/catalogue`);
  let next = 0;
  const cells = stored.cells.map(([key, file, state, word, workload, metrics], place) => {
    const series = (next += metrics.length) - metrics.length;
    return { key, file, state, word, workload, metrics: metrics.map((at) => stored.metrics[at]), place, series, lower: key.toLowerCase() };
  });
  return { ...stored, ...suite, cells, byKey: new Map(cells.map((cell) => [cell.key, cell])) };
});

/** @returns {Promise<Catalogue[]>} */
const loadCatalogues = async () => Promise.all((await loadSite()).suites.map(({ name }) => loadCatalogue(name)));

/** @param {string} base64 @returns {Float32Array} */
const floats = (base64) => new Float32Array(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)).buffer);

/** What a value in one unit is multiplied by to be in another; NaN if they are unlike. @param {Site} site @param {string?} from @param {string?} to @returns {number} */
function unitFactor(site, from, to) {
  if (!from || !to || from === to) return 1;
  const [one, other] = [from, to].map((unit) => site.units.find(([name]) => name === unit));
  return one && other && one[1] === other[1] ? one[2] / other[2] : NaN;
}

/** Shows what the newest call made, or why it failed, however the calls overtake each other. @param {HTMLElement} place @returns {(draw: () => Promise<Child[]>) => Promise<void>} */
function outlet(place) {
  let newest = 0;
  return async (draw) => {
    const call = ++newest;
    const made = await draw().catch((error) => [make("p", { class: "banner bad", role: "alert" }, error.message)]);
    if (call === newest) place.replaceChildren(...present(made));
  };
}

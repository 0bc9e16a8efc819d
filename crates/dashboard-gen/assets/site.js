// @ts-check
// Conveniences only: every page reads fully without this file.
"use strict";

/** @param {string} selector @param {ParentNode} [within] @returns {HTMLElement[]} */
const all = (selector, within = document) => /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/** @param {string} label @param {(button: HTMLButtonElement) => void} act @returns {HTMLButtonElement} */
function button(label, act) {
  const made = Object.assign(document.createElement("button"), { type: "button", textContent: label });
  made.addEventListener("click", () => act(made));
  return made;
}

/** Sets the theme, or restores the last one chosen. Storage may be forbidden. @param {string} [chosen] */
function theme(chosen) {
  if (chosen) document.documentElement.dataset.theme = chosen;
  try {
    if (chosen) localStorage.setItem("owlet-theme", chosen);
    else document.documentElement.dataset.theme = localStorage.getItem("owlet-theme") ?? "";
  } catch {}
}

function offerThemes() {
  const isDark = () => (document.documentElement.dataset.theme || (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  const label = () => (isDark() ? "Light" : "Dark");
  all(".bar nav")[0].append(button(label(), (self) => {
    theme(label().toLowerCase());
    self.textContent = label();
  }));
}

/** Ages come from the reader's clock, so they stay true when nothing rebuilds the site. */
function showAges() {
  const words = new Intl.RelativeTimeFormat("en");
  for (const time of all("time")) {
    const minutes = (Date.parse(time.getAttribute("datetime") ?? "") - Date.now()) / 60000;
    /** @type {[number, Intl.RelativeTimeFormatUnit]} */
    const [size, unit] = minutes > -90 ? [1, "minute"] : minutes > -2880 ? [60, "hour"] : [1440, "day"];
    time.dataset.text ??= time.textContent ?? "";
    if (minutes <= 0) time.textContent = `${time.dataset.text} (${minutes > -1 ? "just now" : words.format(Math.round(minutes / size), unit)})`;
  }
  for (const banner of all("[data-after]")) banner.hidden = Date.now() <= Date.parse(banner.dataset.after ?? "");
}

function offerFilters() {
  for (const panel of all(".panel.scroll")) {
    const rows = all("tbody tr", panel);
    if (rows.length <= 15) continue;
    const input = Object.assign(document.createElement("input"), { type: "search", placeholder: `Filter these ${rows.length} rows` });
    input.setAttribute("aria-label", `Filter: ${panel.getAttribute("aria-label")}`);
    input.addEventListener("input", () => {
      const wanted = input.value.toLowerCase().split(/\s+/);
      for (const row of rows) row.hidden = !wanted.every((word) => row.textContent?.toLowerCase().includes(word));
    });
    panel.before(input);
  }
}

function offerCopying() {
  for (const command of navigator.clipboard ? all(".command") : []) {
    const text = command.textContent ?? "";
    command.append(button("Copy", (self) => {
      navigator.clipboard.writeText(text).then(() => "Copied", () => "Not allowed").then((said) => (self.textContent = said));
    }));
  }
}

/** The height of each point of a line, from 0 to 1, by slot. @param {string} path @returns {Map<number, number>} */
function heights(path) {
  const found = new Map();
  for (const stretch of path.split("M")) {
    const numbers = (stretch.match(/-?\d+/g) ?? []).map(Number);
    for (let at = 0, x = 0, y = 0; at < numbers.length; at += 2) found.set((x += numbers[at]), (y += numbers[at + 1]) / 1000);
  }
  return found;
}

/** Under the pointer, a chart's caption gives that run's date and its value as drawn. */
function readCharts() {
  for (const figure of all("figure")) {
    const [svg, caption] = [all("svg", figure)[0], all("figcaption b", figure)[0]];
    const newest = [...caption.childNodes];
    svg.addEventListener("pointerleave", () => caption.replaceChildren(...newest));
    svg.addEventListener("pointermove", (event) => {
      const slots = document.getElementById(all("use", svg)[0].getAttribute("href")?.slice(1) ?? "")?.querySelectorAll("title") ?? [];
      const box = svg.getBoundingClientRect();
      const slot = Math.floor(((((event.clientX - box.left) / box.width) * 400 - 46) / 348) * slots.length);
      const height = heights(all(".line", svg)[0].getAttribute("d") ?? "").get(slot);
      const [low, high] = (svg.dataset.range ?? "").split(" ").map(Number);
      if (height === undefined) caption.replaceChildren(...newest);
      else caption.textContent = `${slots[slot].textContent?.slice(0, 10)}: ≈ ${Number((low + height * (high - low)).toPrecision(3))}`;
    });
  }
}

theme();
addEventListener("DOMContentLoaded", () => {
  [offerThemes, showAges, offerFilters, offerCopying, readCharts].forEach((enhance) => enhance());
  setInterval(showAges, 60000);
});

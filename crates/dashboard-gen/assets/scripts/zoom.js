// A chart's values under the pointer, and its large form: by date, by month, and with others on its axis.

/** @typedef {{from: string, to: string, byMonth: boolean, others: string[]}} View `others` are `suite@cell`. */

const STYLES = 6;

/** The height of each point of a line, from 0 to 1, by slot. @param {string} path @returns {Map<number, number>} */
function heights(path) {
  const found = new Map();
  for (const stretch of path.split("M")) {
    const numbers = (stretch.match(/-?\d+/g) ?? []).map(Number);
    for (let at = 0, x = 0, y = 0; at < numbers.length; at += 2) found.set((x += numbers[at]), (y += numbers[at + 1]) / 1000);
  }
  return found;
}

/** Under the pointer, a chart's caption gives that run's date and its value as drawn. @param {HTMLElement} figure */
function readChart(figure) {
  const [svg, caption] = [all("svg", figure)[0], all("figcaption b", figure)[0]];
  const newest = [...caption.childNodes];
  svg.addEventListener("pointerleave", () => caption.replaceChildren(...newest));
  svg.addEventListener("pointermove", (event) => {
    const slots = document.getElementById(all("use", svg)[0].getAttribute("href")?.slice(1) ?? "")?.querySelectorAll(".slots title") ?? [];
    const box = svg.getBoundingClientRect();
    const slot = Math.floor(((((event.clientX - box.left) / box.width) * 400 - 46) / 348) * slots.length);
    const height = slots[slot] && heights(all(".line", svg)[0].getAttribute("d") ?? "").get(slot);
    const [low, high] = (svg.dataset.range ?? "").split(" ").map(Number);
    if (height === undefined) caption.replaceChildren(...newest);
    else caption.textContent = `${slots[slot].textContent?.split(",")[0]}: ≈ ${Number((low + height * (high - low)).toPrecision(3))}`;
  });
}

/** The first is the chart's own. @param {string[]} names `suite@cell` @param {string} metric @param {boolean} byMonth @returns {Promise<{lines: Line[], unit: string?}>} */
async function linesOf(names, metric, byMonth) {
  const site = await loadSite();
  const sources = await Promise.all(names.map(splitSuite).map(async ([name, key]) => {
    const suite = await loadCatalogue(name);
    return { suite, key, series: await valuesOf(suite, key, metric) };
  }));
  const { unit } = sources[0].series;
  const [suitesDiffer, cellsDiffer] = [sources.some((it) => it.suite !== sources[0].suite), sources.some((it) => it.key !== sources[0].key)];
  const lines = sources.flatMap(({ suite, key, series }) => {
    const factor = unitFactor(site, series.unit, unit);
    if (Number.isNaN(factor)) throw new Error(`${key} of ${suite.name} is in ${series.unit}, which cannot share an axis with ${unit}.`);
    return pointsByDevice(suite, series, factor, byMonth).map(([device, points]) => ({ name: [suitesDiffer && suite.name, cellsDiffer && key, device].filter(Boolean).join(" ") || metric, points }));
  });
  return { lines: lines.map((line, at) => ({ ...line, style: at % STYLES })), unit };
}

/** A search among the series that could share the axis: the same cell on other devices first.
 * @param {string} own `suite@cell` @param {string} metric @param {View} view @param {() => void} changed @returns {HTMLElement} */
function overlayPicker(own, metric, view, changed) {
  const [name, key] = splitSuite(own);
  const input = make("input", { type: "search", "aria-label": "Overlay a device or cell", placeholder: "Overlay a device or cell" });
  const choices = make("div", { class: "choices" });
  const show = outlet(choices);
  /** @param {string} other @returns {HTMLElement} */
  const choice = (other) => {
    const [suite, cell] = splitSuite(other);
    const made = button([suite !== name && suite, cell !== key && cell].filter(Boolean).join(" "), () => {
      view.others = view.others.includes(other) ? view.others.filter((it) => it !== other) : [...view.others, other].slice(1 - STYLES);
      made.setAttribute("aria-pressed", String(view.others.includes(other)));
      changed();
    });
    return filled(made, { "aria-pressed": String(view.others.includes(other)) }, []);
  };
  const offer = () => show(async () => {
    const [suites, matches] = [await loadCatalogues(), matcher(input.value)];
    const hasMetric = (/** @type {Cell} */ cell) => cell.metrics.some(([its, , , isExact]) => its === metric && !isExact);
    const names = suites.flatMap((suite) => (key ? suite.cells.filter(hasMetric).map((cell) => cell.key) : suite.speed[0].some(Boolean) ? [""] : []).map((cell) => `${suite.name}@${cell}`));
    const found = names.filter((other) => other !== own && !view.others.includes(other) && matches(other.toLowerCase()));
    const near = [found.filter((it) => splitSuite(it)[1] === key), found.filter((it) => it.startsWith(`${name}@${key.split("::")[0]}::`)), found];
    const offered = [...new Set(near.flatMap((some) => some.slice(0, 6)))].slice(0, 6);
    return [...[...view.others, ...offered].map(choice), !offered.length && quiet(input.value ? `No such cell has ${metric}.` : `Nothing else has ${metric}.`)];
  });
  input.addEventListener("input", offer);
  offer();
  return make("div", { class: "controls" }, input, choices);
}

/** @param {HTMLElement} figure @param {View} view @returns {Promise<() => void>} what closes it again */
async function zoomIn(figure, view) {
  const { suite: name = "", cell = "", metric = "" } = figure.dataset;
  const own = `${name}@${cell}`;
  const [drawn, dates, spans] = [make("div", { class: "drawn" }), [make("input", { type: "date" }), make("input", { type: "date" })], make("div", { class: "choices" })];
  const show = outlet(drawn);
  /** @param {Partial<View>} [change] @returns {Promise<void>} */
  const draw = (change) => show(async () => {
    Object.assign(view, change);
    remember({ zoom: own, metric, from: view.from, to: view.to, by: view.byMonth ? "month" : "", with: view.others });
    const suite = await loadCatalogue(name);
    const byMonth = view.byMonth && suite.months.length > 0;
    const { lines, unit } = await linesOf([own, ...view.others], metric, byMonth);
    const times = lines.flatMap(({ points }) => points.map(({ time }) => time));
    const [from, to] = [view.from || dateOf(Math.min(...times)), view.to || dateOf(Math.max(...times))].sort();
    // A date that is being typed is left alone.
    dates.forEach((input, at) => input === document.activeElement || (input.value = [from, to][at]));
    /** @type {Omit<Drawing, "label" | "lines" | "height">} */
    const frame = {
      markers: markersOf(suite, byMonth), span: [Date.parse(from), Date.parse(to) + DAY - 1], width: drawn.clientWidth,
      onSelect: (start, end) => draw({ from: dateOf(start), to: dateOf(end) }),
    };
    const ratios = lines.slice(1).map((line) => ratioOf(line, lines[0])).filter(({ points }) => points.some(({ value }) => !Number.isNaN(value)));
    return [
      ...plot({ ...frame, label: metric, lines, unit, height: 280 }),
      ...(ratios.length ? plot({ ...frame, label: "Ratio", lines: ratios, unit: "×", level: 1, height: 150 }) : []),
    ];
  });
  dates.forEach((input, at) => input.addEventListener("change", () => draw(at ? { to: input.value } : { from: input.value })));
  const controls = make("div", { class: "controls" }, make("label", {}, "From", dates[0]), make("label", {}, "To", dates[1]), spans);
  const panel = make("div", { class: "zoom" }, controls, drawn, overlayPicker(own, metric, view, draw));
  figure.classList.add("zoomed");
  all("svg", figure)[0].after(panel);
  await draw();
  const suite = await loadCatalogue(name).catch(() => undefined);
  const lastMonth = dateOf(Date.parse(suite?.runs.at(-1)?.time ?? "1970") - 29 * DAY);
  spans.append(...present([
    button("30 days", () => draw({ from: lastMonth, to: "", byMonth: false })),
    button("Every run", () => draw({ from: "", to: "", byMonth: false })),
    Boolean(suite?.months.length) && button("Long view", () => draw({ from: "", to: "", byMonth: true })),
    make("span", { class: "quiet hint" }, "or drag across the chart"),
  ]));
  const resized = () => drawn.clientWidth !== drawn.querySelector("svg")?.viewBox.baseVal.width && draw();
  addEventListener("resize", resized);
  return () => {
    removeEventListener("resize", resized);
    panel.remove();
    figure.classList.remove("zoomed");
    remember({ zoom: "", metric: "", from: "", to: "", by: "", with: "" });
  };
}

function offerZoom() {
  all("figure").forEach(readChart);
  const asked = query();
  const date = (/** @type {string} */ name) => (Number.isNaN(Date.parse(asked.get(name) ?? "")) ? "" : dateOf(Date.parse(asked.get(name) ?? "")));
  /** @type {{figure: HTMLElement, toggle: HTMLElement, closer: Promise<() => void>} | undefined} */
  let open;
  /** @param {HTMLElement} figure @param {HTMLElement} toggle @param {View} view */
  async function flip(figure, toggle, view) {
    const last = open;
    if (last) (await last.closer)(), (last.toggle.textContent = "Zoom");
    open = last?.figure === figure ? undefined : { figure, toggle, closer: zoomIn(figure, view) };
    if (open) toggle.textContent = "Close";
    await open?.closer;
    figure.scrollIntoView({ block: "nearest" });
  }
  for (const figure of all("figure[data-metric]")) {
    const { suite, cell, metric } = figure.dataset;
    const toggle = button("Zoom", () => flip(figure, toggle, { from: "", to: "", byMonth: false, others: [] }));
    figure.append(toggle);
    if (open || asked.get("zoom") !== `${suite}@${cell}` || asked.get("metric") !== metric) continue;
    flip(figure, toggle, { from: date("from"), to: date("to"), byMonth: asked.get("by") === "month", others: asked.getAll("with") });
  }
}

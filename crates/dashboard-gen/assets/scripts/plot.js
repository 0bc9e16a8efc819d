// A chart by date, drawn at the size that it is shown.

/**
 * @typedef {{time: number, value: number, href?: string, isManual?: boolean, hasFailed?: boolean}} Point NaN is a gap.
 * @typedef {{name: string, style: number, points: Point[]}} Line
 * @typedef {{time: number, style: string, label?: string}} Marker
 * @typedef {{label: string, lines: Line[], markers: Marker[], span: [number, number], width: number, height: number, unit?: string?, level?: number,
 *   onSelect: (from: number, to: number) => void}} Drawing `level` is a value that gets a line of its own.
 */

const DAY = 86_400_000;

/** @param {number} time @returns {string} */
const dateOf = (time) => new Date(time).toISOString().slice(0, 10);

/** @param {string} tag @param {Record<string, string | number>} [attributes] @param {Child[]} children @returns {SVGElement} */
const shape = (tag, attributes = {}, ...children) => filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Round values that enclose these, and span at least a twentieth of their size. @param {number[]} values @returns {number[]} */
function ticksAround(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const span = Math.max(most - least, Math.max(Math.abs(least), Math.abs(most)) / 20) || 1;
  const power = 10 ** Math.floor(Math.log10(span / 5));
  const step = [1, 2, 5, 10].map((digit) => digit * power).find((it) => it >= span / 5) ?? span;
  const low = Math.max((least + most - span) / 2, least >= 0 ? 0 : -Infinity);
  const [first, last] = [Math.floor(low / step), Math.ceil((least + most + span) / 2 / step)];
  return Array.from({ length: last - first + 1 }, (_, at) => (first + at) * step);
}

/** @param {Point[]} points @param {number} time @returns {Point | undefined} */
const nearest = (points, time) => points.filter(({ value }) => !Number.isNaN(value)).sort((a, b) => Math.abs(a.time - time) - Math.abs(b.time - time))[0];

/** The chart, and a key that gives each line's value under the pointer. @param {Drawing} drawing @returns {Child[]} */
function plot({ label, lines: whole, markers, span: [from, to], width, height, unit, level, onSelect }) {
  const lines = whole.map((line) => ({ ...line, points: line.points.filter(({ time }) => time >= from && time <= to) }));
  const values = lines.flatMap(({ points }) => points.map(({ value }) => value)).filter(Number.isFinite);
  if (!values.length) return [make("p", { role: "status" }, `${label}: no values between these dates.`)];
  const ticks = ticksAround(level === undefined ? values : [...values, level]);
  const [left, right, top, bottom] = [52, width - 12, 18, height - 24];
  const x = (/** @type {number} */ time) => left + ((time - from) / (to - from)) * (right - left);
  const y = (/** @type {number} */ value) => bottom - ((value - ticks[0]) / (ticks[ticks.length - 1] - ticks[0])) * (bottom - top);
  const svg = shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${label}, ${dateOf(from)} to ${dateOf(to)}` });

  const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
  for (const tick of ticks) {
    const text = Math.abs(tick) >= 1e4 ? short.format(tick).replace("K", "k").replace("B", "G") : amount(tick);
    svg.append(shape("path", { class: "rule", d: `M${left} ${y(tick)}H${right}` }), shape("text", { class: "ticks", x: left - 6, y: y(tick) + 4 }, text));
  }
  if (level !== undefined) svg.append(shape("path", { class: "level", d: `M${left} ${y(level)}H${right}` }));
  const daysApart = Math.ceil((to - from) / DAY / Math.max(2, Math.floor((right - left) / 110)));
  for (let time = Math.ceil(from / DAY) * DAY; time <= to; time += daysApart * DAY) {
    const fits = x(time) + 34 <= width;
    svg.append(...present([shape("path", { class: "rule", d: `M${x(time)} ${bottom}v5` }), fits && shape("text", { class: "day", x: x(time), y: height - 6 }, dateOf(time))]));
  }
  let free = width;
  for (const { time, style, label = "" } of markers.filter((it) => it.time >= from && it.time <= to).sort((a, b) => b.time - a.time)) {
    const [name, half] = [label.slice(0, 16), 3.2 * Math.min(label.length, 16)];
    const middle = Math.min(x(time), width - half);
    const fits = Boolean(name) && middle + half <= free;
    if (fits) free = middle - half - 6;
    svg.append(...present([shape("path", { class: style, d: `M${x(time)} ${top - 4}V${name && !fits ? top + 2 : bottom}` }), fits && shape("text", { class: "tag-name", x: middle, y: 10 }, name)]));
  }

  const at = (/** @type {Point} */ point) => `${x(point.time).toFixed(1)} ${y(point.value).toFixed(1)}`;
  for (const { points, style } of lines) {
    const nights = points.filter((point) => !point.isManual);
    const isGap = (/** @type {number} */ place) => !Number.isFinite(nights[place]?.value);
    const path = nights.map((point, place) => (isGap(place) ? "" : (isGap(place - 1) ? "M" : "L") + at(point))).join("");
    /** @param {string} name @param {Point[]} some @returns {SVGElement} */
    const dots = (name, some) => shape("path", { class: name, d: some.filter(({ value }) => Number.isFinite(value)).map((point) => `M${at(point)}v0`).join("") });
    const [dotted, manual] = [nights.filter((_, place) => nights.length * 8 <= width || isGap(place + 1)), points.filter((point) => point.isManual)];
    const marks = [dots("dot", dotted), dots("ring", manual), dots("hole", manual), dots("bad", points.filter((point) => point.hasFailed))];
    svg.append(shape("g", { class: `series-${style}` }, shape("path", { class: "line", d: path }), ...marks));
  }

  const key = make("p", { class: "key" });
  const read = (/** @type {number} */ time) => key.replaceChildren(...lines.map(({ name, points, style }) => {
    const point = nearest(points, time);
    const sample = shape("svg", { viewBox: "0 0 22 12", "aria-hidden": "true", class: `series-${style}` }, shape("path", { class: "line", d: "M0 6h22" }));
    return make("span", {}, sample, `${name} `, point ? make("b", {}, amount(point.value, unit)) : "no values", point && ` on ${dateOf(point.time)}`);
  }));
  read(to);
  follow(svg, { left, right, top, bottom, from, to }, read, (start, end) => {
    const href = nearest(lines[0].points, start)?.href;
    if (x(end) - x(start) > 8) onSelect(start, end);
    else if (href) location.href = href;
  });
  return [svg, key];
}

/**
 * Tells of the time under the pointer, and of the span that a mouse dragged over.
 * @param {SVGElement} svg @param {Record<"left" | "right" | "top" | "bottom" | "from" | "to", number>} frame
 * @param {(time: number) => void} onMove @param {(start: number, end: number) => void} onRelease
 */
function follow(svg, { left, right, top, bottom, from, to }, onMove, onRelease) {
  const band = svg.appendChild(shape("rect", { class: "band", y: top, height: bottom - top, width: 0 }));
  const place = (/** @type {PointerEvent} */ event) => Math.min(right, Math.max(left, event.clientX - svg.getBoundingClientRect().left));
  const time = (/** @type {number} */ x) => from + ((x - left) / (right - left)) * (to - from);
  /** @type {number | undefined} */
  let pressed;
  svg.addEventListener("pointerdown", (event) => {
    onMove(time(place(event)));
    if (event.pointerType !== "mouse" || event.button !== 0) return;
    pressed = place(event);
    svg.setPointerCapture(event.pointerId);
  });
  svg.addEventListener("pointermove", (event) => {
    const [here, start] = [place(event), pressed ?? place(event)];
    filled(band, { x: Math.min(here, start), width: Math.abs(here - start) || 1 }, []);
    onMove(time(here));
  });
  svg.addEventListener("pointerup", (event) => {
    if (pressed !== undefined) onRelease(time(Math.min(pressed, place(event))), time(Math.max(pressed, place(event))));
    pressed = undefined;
  });
  svg.addEventListener("pointerleave", () => (band.setAttribute("width", "0"), onMove(to)));
}

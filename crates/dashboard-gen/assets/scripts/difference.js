// What differs between two runs or months. Nothing here touches the page.

/**
 * @typedef {{suite: Catalogue, run?: number, month?: number, remark?: string}} Choice
 * @typedef {Choice & {values: Float32Array, verdicts: string?, labels: [string, string][]}} Side
 * @typedef {{cell: Cell, metric: string, unit: string?, before: number, after: number, sign: number, isExact: boolean, size: number, noises: number}} Pair
 *   `size` is the logarithm of the ratio, or infinite without one. `noises` is that in nightly noises, or NaN.
 * @typedef {{cell: Cell, before: string, after: string}} Flip
 * @typedef {{pairs: Pair[], flips: Flip[], gained: Cell[], lost: Cell[], notRun: Cell[], unmatched: [Cell, string][]}} Difference
 */

/** `latest`, a tag, a run's id, a date, a month, a commit or a device. @param {Catalogue} suite @param {string} name @returns {Choice} */
function choose(suite, name) {
  const { runs, months, first } = suite;
  /** The newest that fits, a scheduled one if there is any. @param {(run: Run) => boolean} fits @returns {number} */
  const newest = (fits) => [(/** @type {Run} */ run) => run.isScheduled && run.isMeasured, (/** @type {Run} */ run) => run.isMeasured, () => true]
    .map((counts) => runs.findLastIndex((run) => counts(run) && fits(run))).find((at) => at >= 0) ?? -1;
  const tag = suite.tags.find((it) => it.name === name);
  if (tag && tag.run !== null && tag.run >= first) return { suite, run: tag.run, remark: tag.isExact ? name : `the first run after ${name}, as none tested its commit` };
  if (tag && tag.month !== null) return { suite, month: tag.month, remark: `the month of ${name}, whose own run is too old for this site` };
  const month = months.findIndex((it) => it.name === name);
  if (month >= 0) return { suite, month };
  const isCommit = /^[0-9a-f]{4,}$/i.test(name);
  const run = [
    name === "latest" ? newest(() => true) : (tag?.run ?? -1),
    runs.findLastIndex((it) => it.id === name),
    newest((it) => it.time.slice(0, 10) === name),
    newest((it) => it.device === name),
    newest((it) => isCommit && Boolean(it.commit?.startsWith(name.toLowerCase()))),
  ].find((at) => at >= 0);
  if (run === undefined) throw new Error(`${suite.name} has no run, tag, date, commit or device “${name}”. Choose one from the list.`);
  if (run < first) throw new Error(`The run “${name}” is too old for its values to be on this site. owlet export has them.`);
  return { suite, run };
}

/** @param {Choice} choice @returns {Promise<Side>} */
async function loadSide(choice) {
  const { suite, run, month = 0 } = choice;
  /** @type {{values: string, verdicts: string?}} */
  const { values, verdicts } = await load(`${suite.dir}lookup/${run === undefined ? `month-${month}` : `run-${run}`}`);
  return { ...choice, values: floats(values), verdicts, labels: (run === undefined ? suite.months[month] : suite.runs[run]).labels };
}

/** Its letter from `src/lookup/values.rs`, or for a month `?` if it has values and `u` if it has no metrics. @param {Side} side @param {Cell} [cell] @returns {string} */
function verdictIn({ verdicts, values }, cell) {
  if (!cell) return "-";
  return verdicts?.[cell.place] ?? (cell.metrics.some((_, at) => !Number.isNaN(values[cell.series + at])) ? "?" : cell.metrics.length ? "-" : "u");
}

/** Cells are those of `b`, but for the ones that only `a` has. @param {Site} site @param {Side} a @param {Side} b @returns {Difference} */
function differenceOf(site, a, b) {
  /** @type {Difference} */
  const found = { pairs: [], flips: [], gained: [], lost: [], notRun: [], unmatched: [] };
  const noise = [floats(a.suite.noise), floats(b.suite.noise)];
  for (const key of new Set([...b.suite.byKey.keys(), ...a.suite.byKey.keys()])) {
    const [old, now] = [a.suite.byKey.get(key), b.suite.byKey.get(key)];
    const [before, after] = [verdictIn(a, old), verdictIn(b, now)];
    const [ran, runs] = [before, after].map((letter) => !"-nju".includes(letter));
    // A job has a row only while it fails, and a month has no verdicts.
    if (now && before !== after && (after === "f" || (ran && (runs || after === "j") && !(before + after).includes("?")))) found.flips.push({ cell: now, before, after });
    if (now && runs && before === "-") found.gained.push(now);
    if (old && ran && after === "-") found.lost.push(old);
    if (now && ran && after === "n") found.notRun.push(now);
    if (!old || !now || !ran || !runs) continue;
    const places = new Map(now.metrics.map(([metric], at) => [metric, at]));
    for (const [at, [metric, oldUnit, , wasExact]] of old.metrics.entries()) {
      const place = places.get(metric) ?? NaN;
      const [, unit, sign, isExact] = now.metrics[place] ?? [];
      if (Number.isNaN(a.values[old.series + at]) || (isExact && b.month !== undefined)) continue;
      const [before, after] = [a.values[old.series + at] * unitFactor(site, oldUnit, unit), b.values[now.series + place]];
      if (!Number.isFinite(before + after) || wasExact !== isExact) {
        found.unmatched.push([now, metric]);
        continue;
      }
      const size = before === after ? 0 : !isExact && after / before > 0 ? Math.log(after / before) * Math.sign(before) : Infinity * Math.sign(after - before);
      const known = [noise[0][old.series + at], noise[1][now.series + place]].filter((it) => !Number.isNaN(it));
      const noises = size === 0 ? 0 : Math.abs(size) / (Math.hypot(...known) / Math.sqrt(known.length));
      found.pairs.push({ cell: now, metric, unit, before, after, sign, isExact, size, noises });
    }
  }
  found.pairs.sort((one, other) => Math.abs(other.size) - Math.abs(one.size) || 0);
  found.flips.sort((one, other) => Number(other.after === "f") - Number(one.after === "f"));
  return found;
}

/** Whether it counts in a geometric mean. @param {Pair} pair @returns {boolean} */
const isWeighed = ({ sign, before, after }) => sign !== 0 && before > 0 && after > 0;

/** The geometric mean of the gains of weighed pairs: above 1 is better. @param {Pair[]} pairs @returns {number} */
const meanGain = (pairs) => Math.exp(pairs.reduce((sum, { size, sign }) => sum + size * sign, 0) / pairs.length);

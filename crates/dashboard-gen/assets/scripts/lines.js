// A series' lines, by run or by month, and the ratio of two lines.

/** Two devices' runs that lie further apart than this give no ratio. */
const MOST_APART = 3 * DAY;

/** @param {Month} month @returns {number} */
const middleOf = (month) => Date.parse(`${month.name}-15`);

/** By run from `suite.first`, and then by month. An empty key stands for the suite's speed.
 * @param {Catalogue} suite @param {string} key @param {string} metric @returns {Promise<{values: ArrayLike<number>, failed: number[], unit: string?}>} */
async function valuesOf(suite, key, metric) {
  if (!key) return { values: [...suite.speed[0].slice(suite.first), ...suite.speed[1]].map((value) => value ?? NaN), failed: [], unit: null };
  const cell = suite.byKey.get(key);
  const at = cell?.metrics.findIndex(([name, , , isExact]) => name === metric && !isExact) ?? -1;
  if (!cell || at < 0) throw new Error(`${suite.name} has no ${metric} of ${key}.`);
  const [file, row] = [Math.floor((cell.series + at) / suite.seriesPerFile), (cell.series + at) % suite.seriesPerFile];
  /** @type {{values: string, failed: number[][]}} */
  const stored = await load(`${suite.dir}lookup/series-${file}`);
  const length = suite.runs.length - suite.first + suite.months.length;
  return { values: floats(stored.values).subarray(row * length, (row + 1) * length), failed: stored.failed[row], unit: cell.metrics[at][1] };
}

/** One line for each device that the suite ran it on. @param {Catalogue} suite @param {Awaited<ReturnType<typeof valuesOf>>} series @param {number} factor @param {boolean} byMonth
 * @returns {[device: string, points: Point[]][]} */
function pointsByDevice(suite, { values, failed }, factor, byMonth) {
  const runs = suite.runs.slice(suite.first);
  if (byMonth) return [["", suite.months.map((month, at) => ({ time: middleOf(month), value: values[runs.length + at] * factor }))]];
  const points = runs.map((run, at) => {
    const point = { time: Date.parse(run.time), value: values[at] * factor, href: ROOT + suite.dir + run.page, isManual: !run.isScheduled };
    return { ...point, hasFailed: failed.includes(suite.first + at), device: run.device };
  });
  const devices = [...new Set(points.filter(({ value }) => !Number.isNaN(value)).map(({ device }) => device ?? ""))];
  return devices.length < 2 ? [["", points]] : devices.reverse().map((device) => [device, points.filter((point) => (point.device ?? "") === device)]);
}

/** @param {Catalogue} suite @param {boolean} byMonth @returns {Marker[]} */
function markersOf(suite, byMonth) {
  const timeOf = (/** @type {Tag} */ { run, month }) => (byMonth ? month !== null && middleOf(suite.months[month]) : run !== null && Date.parse(suite.runs[run].time));
  const tags = suite.tags.map((tag) => ({ time: timeOf(tag) || NaN, style: "tagged", label: tag.name })).reverse();
  const changed = byMonth ? [] : suite.runs.filter((run) => run.hasChanges);
  return [...tags, ...changed.map((run) => ({ time: Date.parse(run.time), style: "tool" }))];
}

/** Each scheduled point of `line` over the nearest of `base`. @param {Line} line @param {Line} base @returns {Line} */
function ratioOf(line, base) {
  const nights = base.points.filter((point) => !point.isManual);
  const points = line.points.filter((point) => !point.isManual).map(({ time, value, href }) => {
    const beside = nearest(nights, time);
    const ratio = beside && Math.abs(beside.time - time) <= MOST_APART ? value / beside.value : NaN;
    return { time, href, value: Number.isFinite(ratio) ? ratio : NaN };
  });
  return { name: `${line.name} ÷ ${base.name}`, style: line.style, points };
}

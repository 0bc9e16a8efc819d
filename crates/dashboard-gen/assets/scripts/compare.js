// `/compare/`: the choice of two sides, and their difference in words.

/** @type {Record<string, [string, string]>} */
const VERDICTS = { p: ["passing", "pass"], f: ["failing", "fail"], s: ["skipped", "skip"], r: ["recording", "record"], e: ["excused", "allowed for"],
  j: ["unknown", "no failure"], n: ["old", "not run"], "-": ["unknown", "absent"], "?": ["unknown", "not known"], u: ["unknown", "not known"] };

/** @param {Catalogue} suite @returns {[group: string, options: [name: string, label: string][]][]} */
function optionsOf(suite) {
  const runs = suite.runs.slice(suite.first).reverse();
  const devices = [...new Set(runs.flatMap((run) => (run.isMeasured && run.device) || []))];
  /** @param {Run} run @returns {[string, string]} */
  const ofRun = (run) => [run.id, [run.time.slice(0, 10), run.commit?.slice(0, 9), !run.isScheduled && "manual", run.word.toLowerCase()].filter(Boolean).join(" · ")];
  return [
    ["Newest", [["latest", "the newest night"]]],
    ["Tags", suite.tags.map(({ name }) => /** @type {[string, string]} */ ([name, name])).reverse()],
    ["Devices", devices.length > 1 ? devices.map((device) => [device, `the newest on ${device}`]) : []],
    ["Runs", runs.map(ofRun)],
    ["Months", suite.months.map(({ name }) => /** @type {[string, string]} */ ([name, `the medians of ${name}`])).reverse()],
  ];
}

/** The newest tag before the newest night, or else the night before. @param {Catalogue} suite @returns {string} */
function usualBase(suite) {
  const { run: newest = 0 } = choose(suite, "latest");
  const tag = suite.tags.findLast(({ run, month }) => run === null || (run < newest && (run >= suite.first || month !== null)));
  return tag?.name ?? suite.runs.slice(suite.first, newest).findLast((run) => run.isScheduled && run.isMeasured)?.id ?? "latest";
}

/** @param {string} legend @param {Site} site @param {(suite: string, name: string) => void} chosen @returns {{fields: HTMLElement, set: (suite: Catalogue, name: string) => void}} */
function sidePicker(legend, site, chosen) {
  const suites = make("select", { "aria-label": `${legend}: suite` }, ...site.suites.map(({ name }) => new Option(name, name)));
  const names = make("select", { "aria-label": `${legend}: run, tag or device` });
  suites.hidden = site.suites.length < 2;
  suites.addEventListener("change", () => chosen(suites.value, "latest"));
  names.addEventListener("change", () => chosen(suites.value, names.value));
  /** @param {Catalogue} suite @param {string} name */
  const set = (suite, name) => {
    const groups = optionsOf(suite).filter(([, options]) => options.length);
    names.replaceChildren(...groups.map(([label, options]) => make("optgroup", { label }, ...options.map(([value, text]) => new Option(text, value)))));
    if (![...names.options].some(({ value }) => value === name)) names.prepend(new Option(name, name));
    [suites.value, names.value] = [suite.name, name];
  };
  return { fields: make("fieldset", {}, make("legend", {}, legend), suites, names), set };
}

/** @param {Side} side @returns {HTMLElement} */
function sideInWords({ suite, run: at, month = 0, remark }) {
  const note = remark && make("p", {}, remark);
  if (at === undefined) return make("dd", {}, `${suite.name}, the medians of ${count(suite.months[month].runs, "run")} in ${suite.months[month].name}`, note);
  const run = suite.runs[at];
  const isNewest = at === choose(suite, "latest").run;
  const doubts = [!run.isScheduled && "manual", run.isDisturbed && "a GPU was disturbed"].filter(Boolean).map((doubt) => make("span", { class: "near" }, ` · ${doubt}`));
  const name = make("a", { href: ROOT + suite.dir + run.page }, `${suite.name}, ${run.time.slice(0, 10)}`);
  return make("dd", {}, name, run.commit && make("code", {}, ` ${run.commit.slice(0, 9)}`), " ", isNewest ? agedBadge(suite, run.state, run.word) : badge(run.state, run.word), ...doubts, note);
}

/** "7% worse" is a time that is 7% longer. @param {number} gain @param {boolean} [isColoured] @returns {HTMLElement} */
function gainInWords(gain, isColoured = true) {
  const [times, word] = [Math.max(gain, 1 / gain), gain > 1 ? "better" : "worse"];
  const size = times < 1.0005 ? "the same" : times < 2 ? `${((times - 1) * 100).toFixed(1)}% ${word}` : `${times.toFixed(2)} times ${word}`;
  return make("span", { class: isColoured && times >= 1.01 ? word : "moved" }, size);
}

/** @param {Difference} found @param {boolean} isNoise @returns {Child[]} */
function headline({ pairs, flips, notRun, lost }, isNoise) {
  const weighed = pairs.filter(isWeighed);
  const failing = flips.filter(({ after }) => after === "f");
  const newly = failing.some(({ before }) => "?u".includes(before)) ? "" : "newly ";
  const troubles = [failing.length && `${count(failing.length, "cell")} ${newly}failing`, notRun.length && `${count(notRun.length, "cell")} not run`].filter(Boolean);
  const gain = meanGain(weighed);
  const overall = weighed.length ? ["Overall, B is ", gainInWords(gain, !isNoise && (gain < 1 || !troubles.length))] : ["No metric to weigh"];
  const basis = weighed.length ? `The geometric mean of ${count(weighed.length, "metric")} that both have, in ${count(new Set(weighed.map(({ cell }) => cell)).size, "cell")}.` : "A and B share no metric that is better when higher or lower.";
  return [
    make("h2", { class: "headline" }, ...overall, troubles.length > 0 && make("span", { class: "trouble" }, `, with ${troubles.join(" and ")}`)),
    make("p", { class: "lede" }, basis, lost.length > 0 && ` It leaves out the ${count(lost.length, "cell")} that B lacks.`, isNoise && " No single move is beyond its noise."),
  ];
}

/** @param {string} title @param {boolean} isOpen @param {HTMLElement | false} content @returns {Child} */
const part = (title, isOpen, content) => content && (isOpen ? make("div", { class: "part" }, make("h3", {}, title), content) : make("details", { class: "part" }, make("summary", {}, title), content));

/** @param {string} title @param {Catalogue} suite @param {Pair[]} pairs @param {boolean} isOpen @returns {Child} */
function movesPart(title, suite, pairs, isOpen) {
  /** @param {Pair} pair @returns {Child[]} */
  const row = ({ cell, metric, unit, before, after, sign, isExact, size, noises }) => {
    const word = isExact || !sign || !size ? "" : size * sign > 0 ? "better" : "worse";
    const percent = ((after - before) / Math.abs(before)) * 100;
    const change = isExact || !Number.isFinite(percent) ? (size ? "differs" : "the same") : `${percent >= 0 ? "+" : ""}${percent.toFixed(1)}%`;
    const weight = !size || isExact || Number.isNaN(noises) ? "" : noises < 1000 ? `${Number(noises.toPrecision(2))} ×` : "it has none";
    return [make("span", {}, cellLink(suite, cell), ` ${metric}`), !isExact && amount(before, unit), !isExact && amount(after, unit), make("span", { class: (isOpen && word) || "moved" }, `${change} ${word}`), weight];
  };
  return part(`${title} (${pairs.length})`, isOpen, pairs.length > 0 && table(title, [["Metric", ""], ["A", "num wide"], ["B", "num wide"], ["Change", "num"], ["Against its noise", "num wide"]], pairs, row));
}

/** @param {Site} site @param {Side} a @param {Side} b @returns {Child[]} */
function comparisonOf(site, a, b) {
  const found = differenceOf(site, a, b);
  const { pairs, flips, gained, lost, notRun, unmatched } = found;
  /** @type {Map<string, Pair[]>} */
  const byMetric = new Map();
  for (const pair of pairs.filter(isWeighed)) byMetric.get(pair.metric)?.push(pair) ?? byMetric.set(pair.metric, [pair]);
  const [before, after] = [new Map(a.labels), new Map(b.labels)];
  // A month knows its machine only.
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter((name) => before.get(name) !== after.get(name) && ((before.has(name) && after.has(name)) || (a.verdicts && b.verdicts)));
  const isBeyond = (/** @type {Pair} */ pair) => pair.noises > site.usualMove || !Number.isFinite(pair.size);
  /** @param {string} title @param {Catalogue} suite @param {Cell[]} cells @returns {Child} */
  const cellsPart = (title, suite, cells) => part(`${title} (${cells.length})`, cells.length <= 10, cells.length > 0 && table(title, [["Cell", ""]], cells, (cell) => [cellLink(suite, cell)]));
  const verdicts = (/** @type {Flip} */ flip) => make("span", {}, badge(...VERDICTS[flip.before]), " → ", badge(...VERDICTS[flip.after]));
  return [
    ...headline(found, pairs.length > 0 && pairs.every((pair) => pair.noises <= site.usualMove)),
    make("dl", { class: "facts" }, make("div", {}, make("dt", {}, "A"), sideInWords(a)), make("div", {}, make("dt", {}, "B"), sideInWords(b))),
    part(`Changed verdicts (${flips.length})`, true, flips.length > 0 && table("Changed verdicts", [["Cell", ""], ["Verdict", "num"]], flips, (flip) => [cellLink(b.suite, flip.cell), verdicts(flip)])),
    part("Toolchain and machine", true, changed.length > 0 && table("Toolchain and machine", [["What", ""], ["A", ""], ["B", ""]], changed, (name) => [name, ...[before, after].map((labels) => make("code", {}, labels.get(name) ?? "none"))])),
    movesPart("Moves beyond their noise", b.suite, pairs.filter(isBeyond), true),
    movesPart("Moves with too short a past to tell from noise", b.suite, pairs.filter((pair) => !isBeyond(pair) && Number.isNaN(pair.noises)), true),
    movesPart("Within their noise", b.suite, pairs.filter((pair) => !isBeyond(pair) && !Number.isNaN(pair.noises)), false),
    part("By metric", byMetric.size <= 10, byMetric.size > 1 && table("By metric", [["Metric", ""], ["Cells", "num"], ["B is", "num"]], [...byMetric], ([metric, some]) => [metric, String(some.length), gainInWords(meanGain(some))])),
    cellsPart("Not run in B", b.suite, notRun),
    cellsPart("Only in B", b.suite, gained),
    cellsPart("Only in A", a.suite, lost),
    part(`Metrics that B lacks, or has in an unlike unit (${unmatched.length})`, false, unmatched.length > 0 && table("Metrics not compared", [["Cell", ""], ["Metric", ""]], unmatched, ([cell, metric]) => [cellLink(b.suite, cell), metric])),
  ];
}

function offerComparison() {
  const section = document.getElementById("comparison");
  if (!section || !location.pathname.match(/\/compare\/(index\.html)?$/)) return;
  outlet(section)(async () => {
    const site = await loadSite();
    if (!site.suites.length) return [make("p", { class: "note" }, "No run has been stored.")];
    const main = (site.suites.find(({ name }) => name === "nightly") ?? site.suites[0]).name;
    const result = make("div", { class: "result", "aria-live": "polite" });
    const show = outlet(result);
    /** A suite's name alone stands for its newest night. @param {string} text @returns {[string, string]} */
    const parse = (text) => (site.suites.some(({ name }) => name === text) ? [text, "latest"] : splitSuite(text));
    let [a, b] = ["a", "b"].map((side) => parse(query().get(side) ?? ""));
    const compare = () => show(async () => {
      b = [b[0] || a[0] || main, b[1] || "latest"];
      a = [a[0] || b[0], a[1] || usualBase(await loadCatalogue(a[0] || b[0]))];
      remember({ a: a.join("@"), b: b.join("@") });
      const sides = await Promise.all([a, b].map(async ([name, run], at) => {
        const suite = await loadCatalogue(name);
        pickers[at].set(suite, run);
        return loadSide(choose(suite, run));
      }));
      return comparisonOf(site, sides[0], sides[1]);
    });
    const pickers = [sidePicker("A", site, (...side) => ((a = side), compare())), sidePicker("B", site, (...side) => ((b = side), compare()))];
    await compare();
    return [make("div", { class: "controls sides" }, pickers[0].fields, button("Swap", () => (([a, b] = [b, a]), compare())), pickers[1].fields), result];
  });
}

// The search in every page's header.

/** @typedef {{kind: string, label: string, lower: string, href: string, suite: Catalogue, look?: () => HTMLElement}} Entry */

const MOST_FOUND = 30;

/** @param {Catalogue} suite @returns {Entry[]} */
function entriesOf(suite) {
  /** @param {string} kind @param {string} label @param {string} file @param {string} [also] @returns {Entry} */
  const entry = (kind, label, file, also = "") => ({ kind, label, lower: `${label} ${also} ${kind} ${suite.name}`.toLowerCase(), href: ROOT + suite.dir + file, suite });
  /** @param {Run} run @param {number} at @returns {Entry} */
  const ofRun = (run, at) => {
    const tags = suite.tags.filter((tag) => tag.run === at).map((tag) => tag.name);
    const label = [run.time.slice(0, 10), run.commit?.slice(0, 9), ...tags, run.id].filter(Boolean).join(" · ");
    const look = () => agedBadge(suite, run.state, run.word);
    return { ...entry("run", label, run.page, `${run.commit ?? ""} ${run.device ?? ""}`), look };
  };
  /** @param {Cell} cell @returns {Entry} */
  const ofCell = (cell) => ({ ...entry("cell", cell.key, "", cell.word), href: cellHref(suite, cell), look: () => agedBadge(suite, cell.state, cell.word) });
  return [
    entry("suite", suite.name, "index.html"),
    ...suite.workloads.map(([name, file]) => entry("workload", name, file)),
    ...suite.cells.map(ofCell),
    ...suite.runs.map(ofRun).reverse(),
    ...suite.findings.map(([title, file]) => entry("finding", title.replaceAll("`", ""), file)),
  ];
}

/** A whole name first, then names that hold what was typed, then the rest. @param {Entry[]} entries @param {string} typed @returns {Entry[]} */
function find(entries, typed) {
  const [matches, lower] = [matcher(typed), typed.toLowerCase()];
  /** @type {Entry[][]} */
  const ranks = [[], [], [], []];
  for (const entry of entries.filter((it) => matches(it.lower))) {
    const label = entry.label.toLowerCase();
    ranks[label === lower ? 0 : label.endsWith(lower) ? 1 : label.includes(lower) ? 2 : 3].push(entry);
  }
  return ranks.flat();
}

function offerSearch() {
  const box = all(".search")[0];
  const input = /** @type {HTMLInputElement} */ (all("input", box)[0]);
  const results = make("div", { class: "found", hidden: "" });
  const show = outlet(results);
  const index = once(async () => (await loadCatalogues()).flatMap(entriesOf));
  /** @param {Entry} entry @returns {HTMLElement} */
  const line = ({ kind, label, href, suite, look }) => make("li", {}, make("a", { href }, make("span", {}, label), quiet(`${kind}${kind === "suite" ? "" : ` of ${suite.name}`} `, look?.())));
  const search = () => {
    const typed = input.value.trim();
    results.hidden = !typed;
    return show(async () => {
      const entries = await index("");
      const found = typed ? find(entries, typed) : [];
      const said = found.length > MOST_FOUND ? `The first ${MOST_FOUND} of ${count(found.length, "result")}` : found.length ? count(found.length, "result") : `Nothing matches “${typed}”.`;
      return [make("p", { class: "note", role: "status" }, said), make("ul", {}, ...found.slice(0, MOST_FOUND).map(line))];
    });
  };
  box.append(results);
  box.hidden = false;
  input.addEventListener("input", search);
  input.addEventListener("focus", search);
  box.addEventListener("keydown", async (event) => {
    const stops = [input, ...all("a", results)];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops[stops.indexOf(/** @type {HTMLElement} */ (event.target)) + step]?.focus();
    } else if (event.key === "Escape") {
      input.value = "";
      input.focus();
      results.hidden = true;
    } else if (event.key === "Enter" && event.target === input) {
      await search();
      all("a", results)[0]?.click();
    }
  });
  for (const leaving of ["pointerdown", "focusin"]) {
    document.addEventListener(leaving, (event) => box.contains(/** @type {Node} */ (event.target)) || (results.hidden = true));
  }
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || /** @type {Element} */ (event.target).matches("input, select")) return;
    event.preventDefault();
    input.focus();
  });
}

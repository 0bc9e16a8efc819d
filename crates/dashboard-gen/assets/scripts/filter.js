// A filter above each long list. It reads the catalogue for the rows that other pages have.

const LONGEST_UNFILTERED = 15;

/** The matches that `section` does not list. @param {HTMLElement} section @param {(lower: string) => boolean} matches @returns {Promise<(() => Child[])[]>} */
async function elsewhere(section, matches) {
  const { list, suite: name = "", workload } = section.dataset;
  const suite = await loadCatalogue(name);
  const shown = all(":scope > .panel tbody tr:not([hidden]) :is(a, code)", section);
  const here = new Set(shown.map((it) => it.getAttribute("href")?.split("/").pop() ?? it.textContent));
  if (list === "workload") {
    const found = suite.workloads.filter(([name, file]) => !here.has(file) && matches(name.toLowerCase()));
    return found.map(([name, file]) => () => [make("a", { href: ROOT + suite.dir + file }, name)]);
  }
  /** @param {Cell} cell @returns {boolean} */
  const belongs = (cell) => (workload === undefined || cell.workload === Number(workload)) && !here.has(cell.file ?? cell.key);
  const found = suite.cells.filter((cell) => belongs(cell) && matches(`${cell.lower} ${cell.word}`));
  return found.map((cell) => () => [cell.file ? cellLink(suite, cell) : make("code", {}, cell.key), agedBadge(suite, cell.state, cell.word)]);
}

/** @param {HTMLElement} section @param {HTMLElement} panel @param {string} name its parameter in the address */
function offerFilter(section, panel, name) {
  const label = panel.getAttribute("aria-label") ?? "";
  const rows = all("tbody tr", panel).map((row) => ({ row, lower: [...row.children].map((it) => it.textContent).join(" ").toLowerCase() }));
  const isPart = "list" in section.dataset;
  const input = make("input", { type: "search", "aria-label": `Filter: ${label}`, placeholder: isPart ? "Filter all pages" : `Filter these ${rows.length} rows` });
  const others = make("div", { class: "others" });
  const show = outlet(others);
  const filter = () => {
    const [typed, matches] = [input.value.trim(), matcher(input.value)];
    for (const { row, lower } of rows) row.hidden = !matches(lower);
    const here = rows.filter(({ row }) => !row.hidden);
    panel.hidden = here.length === 0;
    // A workload's charts follow its rows.
    const pages = new Set(here.map(({ row }) => all("a", row)[0]?.getAttribute("href")));
    for (const figure of all("figure:has(figcaption a)", section)) figure.hidden = !pages.has(all("figcaption a", figure)[0].getAttribute("href"));
    section.classList.toggle("filtered", Boolean(typed));
    show(async () => {
      if (!typed) return [];
      const found = isPart ? await elsewhere(section, matches) : [];
      const said = here.length + found.length ? `${count(here.length, "row")} here${found.length ? `, and ${found.length.toLocaleString("en")} more:` : "."}` : `Nothing matches “${typed}”.`;
      /** @type {[string, string][]} */
      const columns = section.dataset.list === "cell" ? [["Cell", ""], ["State", "num"]] : [["Workload", ""]];
      return [make("p", { class: "note", role: "status" }, said), found.length > 0 && table(`${label}, on other pages`, columns, found, (row) => row())];
    });
  };
  input.addEventListener("input", () => {
    remember({ [name]: input.value });
    filter();
  });
  panel.before(input);
  panel.after(others);
  input.value = query().get(name) ?? "";
  if (input.value) filter();
}

function offerFilters() {
  for (const section of all("section")) {
    const isLong = (/** @type {HTMLElement} */ panel) => "list" in section.dataset || all("tbody tr", panel).length > LONGEST_UNFILTERED;
    all(".panel.scroll", section).filter(isLong).forEach((panel, at) => offerFilter(section, panel, section.id + (at || "")));
  }
}

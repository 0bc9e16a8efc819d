// What every page gets: a theme, ages by the reader's clock, and buttons that copy.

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

/** What reassured until the next run was due stops doing so, even if nothing rebuilds the site. */
function expire() {
  for (const element of all("[data-due]").filter(({ dataset }) => isPast(dataset.due))) {
    const { then } = element.dataset;
    delete element.dataset.due;
    if (then === undefined) element.replaceWith(badge("old", `${element.lastChild?.textContent?.trim()}, old`));
    else if (element instanceof HTMLTitleElement) element.textContent = then;
    // The build wrote this markup, and escaped what is in it.
    else element.innerHTML = then;
  }
  for (const banner of all("[data-after]")) banner.hidden = !isPast(banner.dataset.after);
}

function showAges() {
  expire();
  const words = new Intl.RelativeTimeFormat("en");
  for (const time of all("time")) {
    const minutes = (Date.parse(time.getAttribute("datetime") ?? "") - Date.now()) / 60000;
    /** @type {[number, Intl.RelativeTimeFormatUnit]} */
    const [size, unit] = minutes > -90 ? [1, "minute"] : minutes > -2880 ? [60, "hour"] : [1440, "day"];
    time.dataset.text ??= time.textContent ?? "";
    if (minutes <= 0) time.textContent = `${time.dataset.text} (${minutes > -1 ? "just now" : words.format(Math.round(minutes / size), unit)})`;
  }
}

function offerCopying() {
  for (const command of all(".command")) {
    const code = all("code", command)[0];
    command.append(button("Copy", async (self) => {
      try {
        await navigator.clipboard.writeText(code.textContent ?? "");
        self.textContent = "Copied";
      } catch {
        // A page that is served over plain HTTP has no clipboard.
        getSelection()?.selectAllChildren(code);
        self.textContent = "Selected";
      }
    }));
  }
}

theme();
addEventListener("DOMContentLoaded", () => {
  [showAges, offerThemes, offerCopying, offerSearch, offerFilters, offerZoom, offerComparison].forEach((enhance) => enhance());
  setInterval(showAges, 60000);
  document.addEventListener("visibilitychange", showAges);
});

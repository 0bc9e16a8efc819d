// @ts-check
// The next questions: where is my cell, is it real, and did we get faster? Most use the site of ../site/trends.rs.
import assert from "node:assert/strict";
import { audit, onDisk, pagesOf, sees, served, tab } from "./browser.mjs";

const WIDTHS = /** @type {const} */ ([{ width: 1280, scheme: "dark" }, { width: 360, scheme: "light" }]);

export async function searchFindsAnythingAmongTwentyThousandCells() {
  for (const reader of WIDTHS) {
    const page = await tab(reader);
    await page.goto(`${onDisk}large/docs/index.html`);
    const search = page.getByRole("searchbox", { name: "Search" });
    await search.pressSequentially("case-1999");
    await sees(page, ".found", /^11 results tests-249::case-1999 cell of nightly/);
    await audit(page);
    await search.fill("zebra");
    await sees(page, ".found", /^Nothing matches “zebra”/);
    for (const [typed, within, wanted] of /** @type {[string, string, RegExp][]} */ ([
      ["case-19999", "#cells", /tests-249::case-19999/],
      ["SIZE-19960", "h1", /^bench::size-19960/],
      ["tests-17", "h1", /^tests-17$/],
      ["2026-02-13", "h1", /^Run of 2026-02-13/],
    ])) {
      await search.fill(typed);
      await search.press("Enter");
      await sees(page, within, wanted);
    }
    const commit = (await page.locator(".lede a[href*=commit]").getAttribute("href"))?.split("/").pop() ?? "";
    await search.fill(commit);
    await sees(page, ".found", /^1 result 2026-02-13/);
    await search.press("ArrowDown");
    await sees(page, ":focus", /run of nightly/);
  }
}

export async function namesStayTextInWhatScriptsDraw() {
  const page = await tab();
  await page.goto(`${served}awkward/compare/index.html`);
  await sees(page, ".headline", /./);
  await page.getByRole("searchbox").fill("<");
  await sees(page, ".found", /</);
  await page.goto(`${served}awkward/compare/index.html?a=${encodeURIComponent("<img src=x onerror=alert(1)>")}`);
  await sees(page, "[role=alert]", /has no run, tag, date, commit or device “<img/);
}

export async function anyTwoAreCompared() {
  for (const reader of WIDTHS) {
    const page = await tab(reader);
    const compare = (/** @type {string} */ choice) => page.goto(`${reader.width > 1000 ? served : onDisk}trends/compare/index.html${choice}`);
    await compare("");
    await sees(page, ".result", /No single move is beyond its noise/);
    assert.match(page.url(), /\?a=nightly@v1\.1&b=nightly@latest$/);
    await page.getByLabel("A: run").selectOption("v1.0");
    // Three of seven cells take 7% longer: 1.07 to the power of 3/7 is 1.029.
    await sees(page, ".result", /^Overall, B is (2\.[5-9]|3\.[0-4])% worse The geometric mean of 7 metrics that both have, in 7 cells/);
    await sees(page, ".result", /rocm 7\.1 7\.2 Moves beyond their noise \(3\).*gemm::bf16.*Within their noise \(4\) Only in B \(1\).*conv::new Only in A \(1\).*conv::retired/);
    await audit(page);
    await page.reload();
    await page.getByRole("button", { name: "Swap" }).click();
    await sees(page, ".headline", /% better$/);
    assert.match(page.url(), /a=nightly@latest&b=nightly@v1\.0|b=nightly@v1\.0&a=nightly@latest/);
    await compare("?a=nightly&b=mi300");
    await sees(page, ".result", /^Overall, B is (2\.00 times|100\.0%) better.*device gfx950 gfx942/);
    await compare("?a=nightly@v0.9&b=nightly@2026-01-11");
    await sees(page, ".result", /medians of 29 runs in 2025-11.*Moves beyond their noise \(1\).*conv::3x3/);
    await compare("?a=nightly@v7");
    await sees(page, "[role=alert]", /nightly has no run, tag, date, commit or device “v7”/);
  }
}

export async function theSuiteSaysWhetherItIsFaster() {
  const page = await tab();
  await page.goto(`${served}trends/suites/nightly/index.html`);
  await sees(page, "#speed", /v1\.1 .*\(within noise\).*v1\.0 [23]\.\d% slower Compare/);
  await page.locator("#speed").getByRole("button", { name: "Zoom" }).click();
  await sees(page, ".key", /^speed 9\d/);
  await page.getByRole("link", { name: "Compare", exact: true }).nth(2).click();
  await sees(page, ".headline", /% worse/);
}

export async function aFindingHasAPage() {
  const page = await tab({ scripts: false });
  await page.goto(`${served}trends/index.html`);
  const item = page.locator(".item", { has: page.getByRole("link", { name: "nightly" }) });
  assert.ok(await item.getByRole("img").isVisible());
  await item.locator("h3 a").click();
  await sees(page, "main", /3 of 3 such cells moved.*owlet bisect .*--config ci\/owlet\.yaml.*owlet acknowledge --finding 2026-02-02 --config/);
  assert.equal(await page.locator("figure").count(), 3);
  await page.goto(`${served}trends/suites/nightly/finding-2026-01-06.html`);
  await sees(page, ".banner.info", /^Accepted: exact rounding <b>costs<\/b> this$/);
}

export async function aChartZoomsAndOverlays() {
  for (const reader of WIDTHS) {
    const page = await tab(reader);
    await page.goto(onDisk + pagesOf("trends/suites/nightly", "c-conv-3x3")[0]);
    await page.getByRole("button", { name: "Zoom" }).first().click();
    const drawn = (/** @type {string} */ name) => page.getByRole("img", { name }).waitFor();
    await drawn("latency, 2025-12-17 to 2026-02-14");
    await page.getByRole("button", { name: "Long view" }).click();
    await drawn("latency, 2025-11-15 to 2026-02-15");
    assert.deepEqual(await page.locator(".drawn .tag-name").allTextContents(), ["v1.1", "v1.0", "v0.9"]);
    await page.getByRole("button", { name: "Every run" }).click();
    await page.getByLabel("From").fill("2026-02-01");
    await page.getByRole("button", { name: "mi300", exact: true }).click();
    await sees(page, ".drawn", /nightly 10\.\d+ ms.*mi300 5\.\d+ ms.*mi300 ÷ nightly 0\.5 ×/);
    await audit(page);
    await page.reload();
    await drawn("Ratio, 2026-02-01 to 2026-02-14");
    await page.getByRole("searchbox", { name: "Overlay" }).fill("nightly f32/256");
    await page.getByRole("button", { name: "gemm::f32/256", exact: true }).click();
    await sees(page, ".drawn", /gemm::f32\/256 ÷ nightly conv::3x3 0\.(09|1)/);
    const chart = page.locator(".drawn > svg").first();
    await chart.hover({ position: { x: 150, y: 100 } });
    await page.mouse.down();
    await chart.hover({ position: { x: 250, y: 100 } });
    await page.mouse.up();
    await page.waitForURL(/to=2026-02-(0\d|1[0-2])/);
    await page.getByRole("button", { name: "Close" }).click();
    await page.waitForURL(/\.html$/);
  }
}

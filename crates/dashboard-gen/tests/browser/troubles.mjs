// @ts-check
// Mornings on which a page could look better than things are. The sites are those of ../site/troubles.rs.
import assert from "node:assert/strict";
import { BUILT, audit, onDisk, pagesOf, sees, served, tab } from "./browser.mjs";

/** How many badges and marks are drawn green. @param {import("playwright-core").Page} page @returns {Promise<number>} */
const greens = (page) => page.locator(".badge, .mark:not(.legend *), .overall").evaluateAll((all) => all.filter((it) => getComputedStyle(it).color === "rgb(23, 105, 60)").length);

const SUITE_PAGES = ["index", "cells", "grid", "runs", "w-gemm"].map((name) => `suites/nightly/${name}.html`);

export async function oldResultsAreMarkedEverywhere() {
  const page = await tab({ scripts: false });
  await page.goto(`${onDisk}calm/suites/nightly/cells.html`);
  assert.equal(await greens(page), 2);
  for (const site of ["late", "broken"]) {
    for (const path of [...SUITE_PAGES.map((path) => `${site}/${path}`), ...pagesOf(`${site}/suites/nightly`, "c-")]) {
      await page.goto(onDisk + path);
      await sees(page, ".banner", /^Stale/);
      assert.equal(await greens(page), 0, path);
    }
    await page.goto(`${onDisk}${site}/index.html`);
    await sees(page, ".lede", /^2 old results · newest/);
    assert.equal(await greens(page), 0);
  }
}

export async function aSiteThatIsNotRebuiltSaysLate() {
  const page = await tab();
  await page.goto(`${served}calm/index.html`);
  assert.match(await page.title(), /^Passing/);
  await page.clock.setFixedTime(BUILT.getTime() + 3 * 86_400_000);
  for (const path of [...SUITE_PAGES, "index.html"]) {
    await page.goto(`${served}calm/${path}`);
    assert.equal(await greens(page), 0, path);
  }
  assert.match(await page.title(), /^Late/);
  await sees(page, "h1", /Late$/);
  await sees(page, ".card", /Late/);
  assert.doesNotMatch(await page.locator("main").innerText(), /passing|nothing is late/i);
  await audit(page);
  await page.getByRole("searchbox").fill("f32");
  await sees(page, ".found", /pass, old/);
  await page.goto(`${served}calm/suites/nightly/cells.html`);
  await sees(page, "tbody", /pass, old/);

  const plain = await tab({ scripts: false });
  await plain.goto(`${served}calm/index.html`);
  await sees(plain, "h1", /Passing as of 2026-02-14 08:00 UTC/);
}

export async function aCrashIsTheChange() {
  const page = await tab();
  await page.goto(`${served}crashed/index.html`);
  await sees(page, "#changes", /50 cells not run.*gemm . pass → . fail/);
  await sees(page, "#attention", /SIGSEGV.*Last ran to its end 2026-02-13 · 1 cell failed.*gemm::case-7.*Last good run 2026-02-11/);
  await page.goto(`${served}crashed/suites/nightly/w-gemm.html`);
  assert.equal(await page.getByRole("cell", { name: /^not run/ }).count(), 50);
  await page.goto(`${served}crashed/compare/index.html`);
  await sees(page, ".headline", /1 cell newly failing and 50 cells not run/);
}

export async function anotherDeviceThatFailsOrIsStaleShows() {
  const page = await tab();
  await page.goto(`${served}area/suites/good/w-gemm.html`);
  await sees(page, "tbody", /pass latency 4 ms . fail latency 4 ms on 13 Feb . pass, old latency 4 ms on 10 Feb/);
  await page.getByRole("link", { name: "f32" }).first().click();
  await sees(page, "#devices", /wrong . fail.*stale . pass, old 2026-02-10/);
}

export async function bothFailingWorkloadsAreOnTheFrontPage() {
  const page = await tab();
  await page.goto(`${served}crowded/index.html`);
  assert.deepEqual((await page.locator(".item h3").allInnerTexts()).slice(0, 2), ["gemm::case-0", "conv::3x3"]);
}

export async function aCellsLinkLasts() {
  const page = await tab({ scripts: false });
  for (const [old, now] of [["case-125", "case-125"], ["case-9", "renamed"]]) {
    await page.goto(`${served}linked/suites/nightly/cells.html`);
    await page.getByRole("link", { name: `gemm::${old}`, exact: true }).click();
    await page.waitForURL(/\/c-/);
    await page.goto(page.url().replace("/linked/", "/grown/"));
    await page.waitForURL(new RegExp(now));
    await sees(page, "main", new RegExp(`gemm::${now} .*gflops`));
  }
}

export async function aFilterSearchesAllPagesAndStays() {
  const page = await tab();
  await page.goto(`${onDisk}large/suites/nightly/cells.html`);
  const filter = page.getByRole("searchbox", { name: "Filter" });
  await filter.fill("no such cell");
  await sees(page, ".others", /^Nothing matches “no such cell”/);
  await filter.fill("size-19960");
  await page.getByRole("link", { name: "bench::size-19960" }).click();
  await sees(page, "h1", /bench::size-19960/);
  await page.goBack();
  await page.reload();
  assert.equal(await filter.inputValue(), "size-19960");
  await sees(page, ".others", /0 rows here, and 1 more.*bench::size-19960/);
  await audit(page);
  await page.goto(`${onDisk}large/suites/nightly/grid.html?history=tests-249`);
  await sees(page, ".others", /tests-249/);
  await page.goto(`${onDisk}large/suites/nightly/w-bench.html?cells=size-40`);
  await sees(page, ".others", /^5 rows here/);
  assert.equal(await page.locator("figure:visible").count(), await page.locator("#cells > .panel tbody tr:visible").count());
}

export async function aSmallRegressionIsListedOverTheMonth() {
  const page = await tab();
  await page.goto(`${served}trends/suites/nightly/index.html`);
  await sees(page, "#month", /gemm::bf16\/256 latency .*\+[67]\.\d% worse/);
}

export async function aPhoneShowsEverythingAndCopies() {
  const page = await tab({ width: 360 });
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  for (const [path, within, wanted] of /** @type {[string, string, RegExp][]} */ ([
    ["index", "#lasting", /step on 2026-02-02 [0-9a-f]{10}\.\.[0-9a-f]{10}/],
    ["cells", "tbody", /latency [\d.]+ ms ≤ 99 ms/],
    ["runs", "tbody", /2026-02-14 .* [0-9a-f]{10}/],
  ])) {
    await page.goto(`${served}trends/suites/nightly/${path}.html`);
    await sees(page, within, wanted);
  }
  await page.goto(`${served}trends/index.html`);
  const copy = page.getByRole("button", { name: "Copy" }).first();
  const { width, height } = (await copy.boundingBox()) ?? assert.fail("no button");
  assert.ok(width >= 44 && height >= 44, `${width} by ${height}`);
  await copy.click();
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^owlet bisect gemm::bf16\S+ --metric latency (--config ci\/owlet.yaml )?--suite \w+ --good \w{40} --bad \w{40}$/);
}

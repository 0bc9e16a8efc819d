// @ts-check
// Every kind of page, at two widths, in both themes, with scripts on and off.
import assert from "node:assert/strict";
import { BUILT, audit, onDisk, pagesOf, served, tab } from "./browser.mjs";

/** @type {import("./browser.mjs").Reader[]} */
const READERS = [
  { width: 1280, scripts: true, scheme: "light" },
  { width: 360, scripts: true, scheme: "dark" },
  { width: 1280, scripts: false, scheme: "dark" },
  { width: 360, scripts: false, scheme: "light" },
];

const PAGES = [
  ...["index.html", "guide.html", "sanitizers/index.html", "ci-health/index.html"].map((page) => `showcase/${page}`),
  ...["nightly", "acceptance", "kernels-npu1", "races", "placer"].map((suite) => `showcase/suites/${suite}/index.html`),
  ...["w-inference", "run-144-1", "runs"].map((page) => `showcase/suites/nightly/${page}.html`),
  ...pagesOf("showcase/suites/kernels-npu1", "w-kernels___exp"),
  ...["awkward/index.html", "awkward/suites/nightly/index.html", ...pagesOf("awkward/suites/nightly", "w-_")],
  ...pagesOf("showcase/suites/nightly", "c-inference"),
  ...pagesOf("awkward/suites/nightly", "c-").slice(0, 3),
  ...pagesOf("trends/suites/nightly", "finding-"),
  ...pagesOf("trends/suites/nightly", "c-conv-3x3"),
  ...["trends/index.html", "trends/compare/index.html", "empty/compare/index.html", "area/suites/good/w-gemm.html"],
  ...["cells", "grid"].flatMap((page) => ["late", "crashed"].map((site) => `${site}/suites/nightly/${page}.html`)),
  ...["docs/docs/index.html", "docs/docs/use.html", "empty/index.html"],
];

export async function everyPageIsAccessible() {
  for (const reader of READERS) {
    const page = await tab(reader);
    for (const path of PAGES) {
      await page.goto((reader.width > 1000 ? served : onDisk) + path);
      await audit(page, reader.scripts);
    }
  }
}

export async function aFailureLeadsToItsLogWithoutScripts() {
  const page = await tab(READERS[2]);
  await page.goto(`${onDisk}showcase/ci/index.html`);
  await page.getByRole("link", { name: "inference::bf16" }).first().click();
  const chart = page.locator("figure svg").first();
  await chart.scrollIntoViewIfNeeded();
  const box = (await chart.boundingBox()) ?? assert.fail("the chart is not shown");
  await page.mouse.click(box.x + (box.width * 391) / 400, box.y + box.height / 2);
  await page.waitForURL(/run-144-1\.html$/);
  await page.getByRole("link", { name: "log", exact: true }).click();
  assert.match(await page.locator("body").innerText(), /logits differ/);
}

export async function scriptsAddAgesThemesAndValues() {
  const page = await tab(READERS[0]);
  for (const days of [35, 0]) {
    await page.clock.setFixedTime(BUILT.getTime() + days * 86_400_000);
    await page.goto(`${served}showcase/index.html`);
    assert.equal(await page.getByText("this page does not have it").isVisible(), days > 0);
    assert.match(await page.locator(".lede").innerText(), days > 0 ? /35 days ago/ : /2 hours ago/);
  }
  await page.keyboard.press("Tab");
  assert.equal(await page.locator(":focus").innerText(), "Skip to the content");
  await page.getByRole("button", { name: "Dark" }).click();
  await page.goto(`${served}showcase/suites/nightly/runs.html`);
  assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
  await page.getByRole("searchbox", { name: "Filter" }).fill("broken");
  assert.equal(await page.locator("tbody tr:visible").count(), 1);
  await page.goto(`${served}showcase/suites/nightly/w-gpu_smoke.html`);
  await page.locator("figure svg").first().hover();
  assert.match(await page.locator("figcaption b").first().innerText(), /^2026-01-\d\d: ≈ (19\d|200)$/);
}

// @ts-check
// Usage: node main.mjs TOOLS SITES [TEST], where TOOLS holds playwright-core and axe-core.
import { closeTabs, faults, stop } from "./browser.mjs";
import * as pages from "./pages.mjs";
import * as questions from "./questions.mjs";
import * as troubles from "./troubles.mjs";

const tests = Object.entries({ ...troubles, ...questions, ...pages }).filter(([name]) => name.includes(process.argv[4] ?? ""));
for (const [name, test] of tests) {
  await test().catch((error) => faults.push(`${name}: ${error.stack}`));
  await closeTabs();
}
await stop();
faults.forEach((fault) => console.error(fault));
console.log(`${tests.length} tests: ${faults.length} faults`);
process.exitCode = faults.length > 0 ? 1 : 0;

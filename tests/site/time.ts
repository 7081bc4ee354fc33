// For `benches/site.rs`: the time from asking for a project's site until its first page is painted.

import { statSync } from "node:fs";

import { launch, writeSite } from "./browser.ts";

const RUNS = 7;

const site = writeSite(process.argv[2]);
const browser = await launch();
const times = [];
for (let run = 0; run < RUNS; run++) {
  const page = await browser.newPage();
  await page.goto(site.href);
  const time = await page.evaluate(async () => {
    if (!document.querySelector(".node")) throw new Error("the graph has not been drawn");
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now();
  });
  times.push(time);
  await page.close();
}
await browser.close();
const median = times.sort((a, b) => a - b)[RUNS >> 1];
const size = (statSync(site).size / 2 ** 20).toFixed(1);
console.log(`  open  ${median.toFixed(1).padStart(7)}ms, from a file of ${size} MiB`);

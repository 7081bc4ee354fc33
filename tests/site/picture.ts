// Takes the README's picture: `npm run picture`.

import { join } from "node:path";

import { launch, repository, writeSite } from "./browser.ts";

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1240, height: 610 } });
await page.goto(`${writeSite(join(repository, "examples/cdc"))}#/view/daily_revenue/revenue`);
await page.screenshot({ path: join(repository, "docs/site.png") });
await browser.close();

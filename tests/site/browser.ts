// Writes sites with the real binary, and opens them in the machine's Chromium.

import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

export const repository = join(import.meta.dirname, "../..");

const pipec = process.env.PIPEC ?? join(repository, "target/debug/pipec");
const scratch = mkdtempSync(join(tmpdir(), "pipec-site-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

export function temporaryFolder(): string {
  return mkdtempSync(join(scratch, "folder-"));
}

/** Returns the page's address. */
export function writeSite(project: string): URL {
  const out = temporaryFolder();
  execFileSync(pipec, ["docs", project, "--out", out, "--at", "2026-03-10T12:00"], { stdio: "pipe" });
  return pathToFileURL(join(out, "index.html"));
}

export function launch() {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const names = ["chromium", "google-chrome", "chromium-browser"];
  const onPath = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error("no Chromium on PATH; install one, or set CHROMIUM");
  return chromium.launch({ executablePath });
}

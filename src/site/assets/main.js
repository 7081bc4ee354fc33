// Shows the page that the address names, and works the bar above it.

import { columnPage } from "#column";
import { href, site } from "#data";
import { byId, h, icon } from "#dom";
import { graphPage } from "#graph";
import { homePage, sideList } from "#home";
import { installSearch } from "#search";
import { tablePage } from "#table";

/** @import { Table } from "#data" */

const THEME_KEY = "pipec-theme";

const [main, side] = [byId("main"), byId("side")];

/**
 * The addresses are `#/view/orders`, `#/view/orders/amount`, `#/graph` and `#/graph/view/orders`.
 * @returns {{ page: HTMLElement, title?: string, table?: Table }}
 */
function route() {
  const parts = location.hash.split("/").slice(1).map(decoded);
  const isGraph = parts[0] === "graph";
  const [kind, name, columnName] = parts.slice(isGraph ? 1 : 0);
  const table = site.tables.find((it) => it.kind === kind && it.name === name);
  const column = table?.columns.find((it) => it.name === columnName);
  if (isGraph && (table || !kind)) return { page: graphPage(table), title: "Graph" };
  if (!kind) return { page: homePage() };
  if (column) return { page: columnPage(column), title: `${name}.${columnName}`, table };
  if (table && !columnName) return { page: tablePage(table), title: name, table };
  const missing = h("p", { class: "lead" }, `This project has no ${parts.join("/")}.`);
  return { page: h("article", {}, h("h1", {}, "Not found"), missing), title: "Not found" };
}

/** @param {string} part */
function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function show() {
  const { page, title, table } = route();
  document.title = [title, site.project].filter(Boolean).join(" · ");
  main.replaceChildren(page);
  side.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const current = table && side.querySelector(`[href="${CSS.escape(href(table))}"]`);
  current?.setAttribute("aria-current", "page");
  current?.scrollIntoView({ block: "nearest" });
}

function focusHeading() {
  const heading = main.querySelector("h1");
  heading?.setAttribute("tabindex", "-1");
  heading?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** A browser may refuse storage to a file. The choice then lasts until the page is closed. */
function installTheme() {
  const { dataset } = document.documentElement;
  /** @param {() => void} use */
  const tryStorage = (use) => Promise.resolve().then(use).catch(() => {});
  tryStorage(() => (dataset.theme = localStorage.getItem(THEME_KEY) ?? ""));
  byId("theme").append(icon("theme"));
  byId("theme").addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const theme = (dataset.theme = (dataset.theme || system) === "dark" ? "light" : "dark");
    tryStorage(() => localStorage.setItem(THEME_KEY, theme));
  });
}

const openSearch = installSearch();
byId("find").prepend(icon("search"));
byId("find").addEventListener("click", openSearch);
addEventListener("keydown", (event) => {
  const isShortcut = event.key === "/" || (event.key === "k" && (event.ctrlKey || event.metaKey));
  if (!isShortcut || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  openSearch();
});
installTheme();
byId("brand").append(icon("brand"), h("span", {}, site.project));
byId("skip").addEventListener("click", focusHeading);
side.append(...sideList());
addEventListener("hashchange", () => {
  show();
  focusHeading();
});
show();

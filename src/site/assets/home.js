// The first page, and the list of tables beside every page.

import { statusBadge } from "#calendar";
import { canvas } from "#canvas";
import { groups, href, site } from "#data";
import { count, h, icon, section } from "#dom";
import { legend, wholeGraph } from "#graph";

/** @import { Table } from "#data" */

export function homePage() {
  const totals = groups.map(({ noun, tables }) => count(tables.length, noun));
  return h(
    "article",
    {},
    h("header", {}, h("h1", {}, site.project)),
    h("p", { class: "lead" }, `${totals.join(", ") || "No tables"}, as of ${site.as_of}.`),
    site.tables.length > 0 && [canvas(wholeGraph(false)), legend()],
    groups.map(({ title, tables }) => section(title, h("ul", { class: "index panel" }, tables.map(entry)))),
  );
}

/** @param {Table} table */
function entry(table) {
  const link = h(
    "a",
    { href: href(table) },
    icon(table.nature),
    h("b", { class: "name" }, table.name),
    h("span", { class: "text" }, table.description),
    h("small", {}, table.kind === "source" ? count(table.columns.length - 1, "column") : table.summary),
    statusBadge(table),
  );
  return h("li", {}, link);
}

export function sideList() {
  /** @param {Table} table */
  const item = (table) =>
    h("li", {}, h("a", { href: href(table) }, icon(table.nature), h("span", {}, table.name)));
  return groups.flatMap(({ title, tables }) => [h("h2", {}, title), h("ul", {}, tables.map(item))]);
}

// A table's page.

import { calendar, statusBadge } from "#calendar";
import { canvas } from "#canvas";
import { highlighted, listings } from "#code";
import { stepList } from "#column";
import { NATURES, columnLink, columnOf, href, pathOf, site, tableLink } from "#data";
import { count, disclosure, factList, h, icon, prose, section } from "#dom";
import { neighbours } from "#graph";
import { givesValue, rowStepsInto } from "#trace";

/** @import { Column, Status, Table, Test } from "#data" */

/** A column's own page has the rest. */
const MAX_INPUTS = 3;
const MAX_TRUSTED_TABLES = 4;

/** @param {Table} table */
export function tablePage(table) {
  const { nature, name, description, facts, rows, status, code, tests } = table;
  const hasNeighbours = table.reads.length + table.readBy.length > 0;
  const larger = h("a", { class: "more", href: `#/graph/${pathOf(table)}` }, "Open in the graph");
  return h(
    "article",
    {},
    h("p", { class: "kicker" }, icon(nature), NATURES[nature]),
    h("header", {}, h("h1", { class: "name" }, name), statusBadge(table)),
    description && h("p", { class: "lead" }, description),
    factList(facts),
    section("Columns", columnTable(table)),
    rows.length > 0 && section("What chooses its rows", stepList(rowStepsInto(table))),
    status && statusSection(status),
    hasNeighbours && section("Neighbours", larger, canvas(neighbours(table))),
    code.length > 0 && section(table.kind === "view" ? "SQL" : "Code", listings(code)),
    (tests.length > 0 || table.kind === "view") && section("Tests", testList(tests)),
    section("Taken on trust", trust(table)),
  );
}

/** @param {Table} table */
function columnTable(table) {
  const columns = table.columns.filter((column) => !column.is_hidden);
  const hasInputs = columns.some((column) => column.inputs.length || column.formula);
  const hasDescriptions = columns.some((column) => column.description);
  const titles = ["Name", "Type", hasDescriptions && "Description", hasInputs && "Comes from"];
  /** @param {Column} column */
  const row = (column) =>
    h(
      "tr",
      {},
      h(
        "th",
        { scope: "row" },
        h("a", { class: "name", href: href(column) }, column.name),
        column.marks.map((mark) => h("span", { class: "badge" }, mark)),
      ),
      h("td", { class: "type" }, column.type),
      hasDescriptions && h("td", { class: "text" }, column.description),
      hasInputs && h("td", { class: "inputs" }, inputs(column)),
    );
  const head = h("tr", {}, titles.map((title) => title && h("th", { scope: "col" }, title)));
  return h("div", { class: "panel" }, h("table", {}, h("thead", {}, head), h("tbody", {}, columns.map(row))));
}

/** @param {Column} column */
function inputs(column) {
  const all = [...new Set(column.inputs.filter(givesValue).map(columnOf))];
  if (!all.length) return column.formula && h("code", {}, column.formula);
  const more = all.length - MAX_INPUTS;
  const rest = more > 0 && h("a", { class: "note", href: href(column) }, `and ${more} more`);
  return [...all.slice(0, MAX_INPUTS).map(columnLink), rest];
}

/** @param {Status} status */
function statusSection({ state, facts, periods }) {
  const all = factList([["State", state], ...facts]);
  return section("Status", all, periods.length > 0 && calendar(periods));
}

/** @param {Test[]} tests */
function testList(tests) {
  const items = tests.map(({ kind, name, text }) => {
    const item = disclosure(name, () => highlighted(text));
    item.firstElementChild?.append(h("span", { class: "badge" }, kind));
    return item;
  });
  return tests.length ? h("div", { class: "tests panel" }, items) : h("p", { class: "note" }, "None.");
}

/**
 * Its own statements, and those of the tables that it is built from.
 * @param {Table} table
 */
function trust(table) {
  const behind = new Set([table]);
  for (const { reads } of behind) for (const edge of reads) behind.add(site.tables[edge.from]);
  const trusted = [...behind].filter((it) => it.trust.length);
  if (!trusted.length) return h("p", { class: "note" }, "Nothing.");
  /** @param {Table} it */
  const item = (it) =>
    h("div", {}, h("dt", {}, tableLink(it)), it.trust.map((words) => h("dd", {}, h("p", {}, prose(words)))));
  /** @param {Table[]} tables */
  const list = (tables) => h("dl", { class: "steps panel" }, tables.map(item));
  const rest = trusted.slice(MAX_TRUSTED_TABLES);
  return [
    h("p", { class: "note" }, "The authors state these things. pipec relies on them, and the SQL cannot show them."),
    list(trusted.slice(0, MAX_TRUSTED_TABLES)),
    rest.length > 0 && disclosure(`And of ${count(rest.length, "more table")}`, () => list(rest)),
  ];
}

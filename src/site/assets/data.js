// The project, as `src/site/mod.rs` writes it, and the address of each page.

import { byId, h } from "#dom";

/**
 * @typedef {[number, number]} Point
 * @typedef {"copy" | "compute" | "filter" | "join" | "group" | "order"} Role
 * @typedef {{ role: Role, table: number, column: number }} Link
 * @typedef {{ title: string, note: string, text: string }} Listing
 * @typedef {{ kind: string, name: string, text: string }} Test
 * @typedef {"written" | "open" | "unfinished" | "skipped"} PeriodState
 * @typedef {{ state: PeriodState, days: [string, string], label: string, count: number }} Stretch
 * @typedef {{ state: string, facts: [string, string][], periods: Stretch[] }} Status
 */

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {string} type
 * @property {string | null} description
 * @property {string | null} formula
 * @property {string[]} marks
 * @property {boolean} is_hidden
 * @property {Link[]} inputs
 * @property {Table} table Added here.
 */

/**
 * @typedef {object} Table
 * @property {"source" | "view" | "export" | "dataset"} kind
 * @property {string} name
 * @property {keyof typeof NATURES} nature
 * @property {string} summary
 * @property {string | null} description
 * @property {[string, string][]} facts
 * @property {Column[]} columns
 * @property {Link[]} rows
 * @property {string[]} trust
 * @property {Test[]} tests
 * @property {Listing[]} code
 * @property {Status | null} status
 * @property {Point} at
 * @property {number} index Added here, as are its edges.
 * @property {Edge[]} reads
 * @property {Edge[]} readBy
 */

/**
 * @typedef {object} Edge
 * @property {number} from
 * @property {number} to
 * @property {string | null} reach
 * @property {boolean} is_followed
 * @property {Point[]} via
 */

/**
 * @typedef {object} Site
 * @property {string} project
 * @property {string} as_of
 * @property {Table[]} tables Each comes after all that it reads.
 * @property {Edge[]} edges
 * @property {{ width: number, height: number, pitch: number }} node
 */

export const NATURES = {
  source: "Source",
  plain: "Plain view",
  whole: "Table",
  incremental: "Incremental table",
  keyed: "Keyed table",
  export: "Export",
  dataset: "Data set",
};

/** @type {Site} */
export const site = JSON.parse(byId("site").textContent);

for (const [index, table] of site.tables.entries()) {
  Object.assign(table, { index, reads: [], readBy: [] });
  for (const column of table.columns) column.table = table;
}
for (const edge of site.edges) {
  site.tables[edge.to].reads.push(edge);
  site.tables[edge.from].readBy.push(edge);
}

/** The tables as they are listed: what analysts query comes first. */
export const groups = /** @type {const} */ ([
  ["view", "view"],
  ["source", "source"],
  ["export", "export"],
  ["dataset", "data set"],
])
  .map(([kind, noun]) => ({
    noun,
    title: `${noun[0].toUpperCase()}${noun.slice(1)}s`,
    tables: site.tables
      .filter((table) => table.kind === kind)
      .sort((a, b) => (a.name < b.name ? -1 : 1)),
  }))
  .filter((group) => group.tables.length);

/** @param {Link} link */
export function columnOf(link) {
  return site.tables[link.table].columns[link.column];
}

/** @param {Table} table */
export function pathOf(table) {
  return `${table.kind}/${encodeURIComponent(table.name)}`;
}

/** @param {Table | Column} subject */
export function href(subject) {
  return "table" in subject
    ? `#/${pathOf(subject.table)}/${encodeURIComponent(subject.name)}`
    : `#/${pathOf(subject)}`;
}

/** @param {Column} column */
export function columnLink(column) {
  const table = h("span", {}, `${column.table.name}.`);
  return h("a", { class: `chip ${column.table.nature}`, href: href(column) }, table, column.name);
}

/** @param {Table} table */
export function tableLink(table) {
  return h("a", { class: `chip ${table.nature}`, href: href(table) }, table.name);
}

// Follows one column's values back and on, as `src/lineage/trace.rs` does.

import { columnOf, site } from "#data";

/** @import { Column, Link, Role, Table } from "#data" */

/** @typedef {{ from: Column, role: Role, to: Column }} Step */
/** @typedef {{ from: Column, role: Role, to: Table }} RowStep */

/**
 * @typedef {object} Trace
 * @property {Set<Column>} carriers The columns that carry the value, nearest first.
 * @property {Step[]} steps One that gives no value is not followed further.
 * @property {RowStep[]} rowSteps
 */

/** @param {{ role: Role }} link */
export function givesValue({ role }) {
  return role === "copy" || role === "compute";
}

/**
 * @template {Column | Table} Target
 * @param {Target} to
 * @param {Link[]} links
 */
function stepsInto(to, links) {
  return links.map((link) => ({ from: columnOf(link), role: link.role, to }));
}

/** @param {Table} table */
export function rowStepsInto(table) {
  return stepsInto(table, table.rows);
}

/**
 * @param {Column} column
 * @returns {Trace}
 */
export function upstream(column) {
  const { carriers, steps } = follow(column, "from", (to) => stepsInto(to, to.inputs));
  const tables = new Set(Array.from(carriers, (carrier) => carrier.table));
  return { carriers, steps, rowSteps: [...tables].flatMap(rowStepsInto) };
}

/** @type {Map<Column, Step[]> | undefined} */
let stepsFrom;

/**
 * @param {Column} column
 * @returns {Trace}
 */
export function downstream(column) {
  const readers = (stepsFrom ??= Map.groupBy(
    site.tables.flatMap((table) => table.columns.flatMap((to) => stepsInto(to, to.inputs))),
    (step) => step.from,
  ));
  const { carriers, steps } = follow(column, "to", (from) => readers.get(from) ?? []);
  const rowSteps = site.tables.flatMap(rowStepsInto).filter((step) => carriers.has(step.from));
  return { carriers, steps, rowSteps };
}

/**
 * @param {Column} start
 * @param {"from" | "to"} end
 * @param {(column: Column) => Step[]} stepsAt
 */
function follow(start, end, stepsAt) {
  const carriers = new Set([start]);
  const steps = [];
  // A set's iterator also visits what is added on the way.
  for (const column of carriers) {
    for (const step of stepsAt(column)) {
      steps.push(step);
      if (givesValue(step)) carriers.add(step[end]);
    }
  }
  return { carriers, steps };
}

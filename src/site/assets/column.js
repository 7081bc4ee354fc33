// A column's page: where its values come from, and where they go.

import { canvas } from "#canvas";
import { highlighted } from "#code";
import { columnLink, href, tableLink } from "#data";
import { count, h, icon, section } from "#dom";
import { flow } from "#flow";
import { downstream, givesValue, upstream } from "#trace";

/** @import { Column, Role, Table } from "#data" */
/** @import { RowStep, Step, Trace } from "#trace" */

/** On each side. More would not be legible, and the lists below the drawing have them all. */
const MAX_DRAWN = 60;

/** @type {Record<Role, string>} */
const ROLES = {
  copy: "copied from",
  compute: "computed from",
  filter: "filtered by",
  join: "joined on",
  group: "grouped by",
  order: "ordered by",
};

/** @param {Column} column */
export function columnPage(column) {
  const { table, name, type, description, formula } = column;
  const [back, on] = [upstream(column), downstream(column)];
  const drawn = [back, on].flatMap(({ steps }) => steps.slice(0, MAX_DRAWN));
  const left = back.steps.length + on.steps.length - drawn.length;
  const choosers = [...back.steps.filter((step) => !givesValue(step)), ...back.rowSteps];
  const uses = [...on.steps, ...on.rowSteps];
  return h(
    "article",
    {},
    h("a", { class: "kicker", href: href(table) }, icon(table.nature), table.name),
    h("header", {}, h("h1", { class: "name" }, name), h("code", { class: "badge" }, type)),
    description && h("p", { class: "lead" }, description),
    h("div", { class: "answer" }, origins(column, back), formula && highlighted(formula)),
    drawn.length > 0 && canvas(flow(column, drawn)),
    left > 0 && h("p", { class: "note" }, `The drawing leaves out ${count(left, "further link")}.`),
    back.carriers.size > 1 && section("What gives its value", stepList(back.steps.filter(givesValue))),
    choosers.length > 0 && section("What filters, joins or groups it", stepList(choosers)),
    section("What uses it", uses.length ? stepList(uses) : h("p", { class: "note" }, "Nothing.")),
  );
}

/**
 * @param {Column} column
 * @param {Trace} back
 */
function origins(column, { carriers }) {
  const ends = [...carriers].filter((it) => it !== column && !it.inputs.some(givesValue));
  if (ends.length) return h("p", {}, h("b", {}, "Comes from"), ends.map(columnLink));
  const isRead = column.table.kind === "source" && !column.formula;
  return h("p", {}, isRead ? "Comes from outside the project." : "No other column gives its value.");
}

/**
 * A line for each target and role.
 * @param {(Step | RowStep)[]} steps
 */
export function stepList(steps) {
  const items = [...Map.groupBy(steps, (step) => step.to)].map(([to, into]) => {
    const lines = [...Map.groupBy(into, (step) => step.role)].map(([role, same]) =>
      h("dd", {}, h("span", {}, ROLES[role]), h("div", {}, same.map((it) => columnLink(it.from)))),
    );
    return h("div", {}, h("dt", {}, target(to)), lines);
  });
  return h("dl", { class: "steps panel" }, items);
}

/** @param {Column | Table} to */
function target(to) {
  return "table" in to ? [columnLink(to)] : ["Rows of ", tableLink(to)];
}

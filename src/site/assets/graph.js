// The graph of tables: all of it, or one table and its neighbours.

import { canvas, stack } from "#canvas";
import { NATURES, groups, href, pathOf, site } from "#data";
import { h, icon } from "#dom";

/** @import { Box, Drawing, Wire } from "#canvas" */
/** @import { Edge, Point, Table } from "#data" */

const { width, height, pitch } = site.node;

/**
 * @param {boolean} isTabbable Not where a list beside it has the same links.
 * @returns {Drawing}
 */
export function wholeGraph(isTabbable) {
  const boxes = site.tables.map(box);
  if (!isTabbable) for (const { element } of boxes) element.tabIndex = -1;
  const wires = site.edges.map((edge) => wire(edge, boxes[edge.from], boxes[edge.to], edge.via));
  return { title: "The graph of all tables", boxes, wires };
}

/**
 * @param {Table} table
 * @returns {Drawing}
 */
export function neighbours(table) {
  const subject = box(table);
  subject.element.setAttribute("aria-current", "true");
  const inputs = table.reads.map((edge) => box(site.tables[edge.from]));
  const readers = table.readBy.map((edge) => box(site.tables[edge.to]));
  stack([inputs, [subject], readers], pitch);
  const wires = [
    ...table.reads.map((edge, index) => wire(edge, inputs[index], subject, [])),
    ...table.readBy.map((edge, index) => wire(edge, subject, readers[index], [])),
  ];
  const boxes = [...inputs, subject, ...readers];
  return { title: `${table.name} and its neighbours`, boxes, wires, subject };
}

/**
 * @param {Table} table
 * @returns {Box}
 */
function box(table) {
  const element = h(
    "a",
    { class: `node ${table.nature}`, href: href(table), title: table.name },
    icon(table.nature),
    h("b", {}, table.name),
    h("small", {}, table.summary),
  );
  return { element, at: table.at, width, height };
}

/**
 * @param {Edge} edge
 * @param {Box} from
 * @param {Box} to
 * @param {Point[]} lanes
 * @returns {Wire}
 */
function wire(edge, from, to, lanes) {
  /** @type {Point[]} */
  const points = [[from.at[0] + width, from.at[1] + height / 2]];
  for (const [x, y] of lanes) points.push([x, y], [x + width, y]);
  points.push([to.at[0] - 2, to.at[1] + height / 2]);
  const ends = /** @type {Wire["ends"]} */ ([from.element, to.element]);
  return { points, ends, label: edge.reach, isDashed: !edge.is_followed };
}

export function legend() {
  const natures = [...new Set(site.tables.map((table) => table.nature))];
  return h(
    "p",
    { class: "legend" },
    natures.map((nature) => h("span", {}, icon(nature), NATURES[nature])),
    h("span", {}, h("i", { class: "line" }), "Reach: D−6 … D means that day D reads those days"),
    site.edges.some((edge) => !edge.is_followed) &&
      h("span", {}, h("i", { class: "line dashed" }), "Its changes rewrite nothing"),
  );
}

/** @param {Table} [narrowedTo] */
export function graphPage(narrowedTo) {
  /** @param {Table} table */
  const option = (table) =>
    h("option", { value: table.index, selected: table === narrowedTo }, table.name);
  const choice = h(
    "select",
    {},
    h("option", { value: -1 }, "All tables"),
    groups.map(({ title, tables }) => h("optgroup", { label: title }, tables.map(option))),
  );
  /** @param {Table} [table] */
  const draw = (table) => canvas(table ? neighbours(table) : wholeGraph(true), true);
  let drawn = draw(narrowedTo);
  // In place, since a new page would take the focus from someone who is still choosing.
  choice.addEventListener("change", () => {
    const table = site.tables[Number(choice.value)];
    history.replaceState(null, "", table ? `#/graph/${pathOf(table)}` : "#/graph");
    drawn.replaceWith((drawn = draw(table)));
  });
  const header = h("header", {}, h("h1", {}, "Graph"), h("label", {}, "Narrow to", choice));
  return h("article", { class: "wide" }, header, drawn, legend());
}

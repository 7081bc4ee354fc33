// The drawing of a column's lineage: a card for each table, with a wire from column to column.

import { stack } from "#canvas";
import { href, site } from "#data";
import { h, icon } from "#dom";
import { givesValue } from "#trace";

/** @import { Box, Drawing, Wire } from "#canvas" */
/** @import { Column, Point, Table } from "#data" */
/** @import { Step } from "#trace" */

/** @typedef {{ element: HTMLElement, card: Box, layer: number, middle: number }} Row */

const WIDTH = Math.max(site.node.width + 20, 232);
const PITCH = WIDTH + 84;
const HEAD = 38;
const ROW = 32;
const FORMULA = 18;

/**
 * @param {Column} subject
 * @param {Step[]} steps
 * @returns {Drawing}
 */
export function flow(subject, steps) {
  const columns = new Set([subject, ...steps.flatMap(({ from, to }) => [from, to])]);
  const layerOf = assignLayers(steps);
  /** @type {{ at: Point, height: number }[][]} */
  const layers = Array.from({ length: Math.max(0, ...layerOf.values()) + 1 }, () => []);
  /** @type {Map<Column, Row>} */
  const rows = new Map();
  const boxes = [];
  // A computed column of a source lies a layer after those that it uses, on a card of its own.
  const byLayer = Map.groupBy(columns, (column) => layerOf.get(column) ?? 0);
  for (const [layer, inLayer] of [...byLayer].sort(([a], [b]) => a - b)) {
    for (const [table, shown] of Map.groupBy(inLayer, (column) => column.table)) {
      const box = card(table, shown, layer, rows);
      layers[layer].push(box);
      boxes.push(box);
    }
  }
  const rowOf = (/** @type {Column} */ column) => /** @type {Row} */ (rows.get(column));
  rowOf(subject).element.setAttribute("aria-current", "true");

  const routes = steps.map((step) => {
    const [from, to] = [rowOf(step.from), rowOf(step.to)];
    const lanes = layers.slice(from.layer + 1, to.layer).map((layer) => {
      const lane = { at: /** @type {Point} */ ([0, 0]), height: 0 };
      layer.push(lane);
      return lane;
    });
    return { step, from, to, lanes };
  });
  stack(layers, PITCH);
  const wires = routes.map(({ step, from, to, lanes }) => {
    /** @type {Point[]} */
    const points = [[from.card.at[0] + WIDTH, from.card.at[1] + from.middle]];
    for (const { at } of lanes) points.push(at, [at[0] + WIDTH, at[1]]);
    points.push([to.card.at[0] - 2, to.card.at[1] + to.middle]);
    const [ends, isDashed] = [[from.element, to.element], !givesValue(step)];
    return /** @type {Wire} */ ({ points, ends, label: isDashed ? step.role : null, isDashed });
  });
  return { title: `The lineage of ${subject.name}`, boxes, wires, subject: rowOf(subject).card };
}

/**
 * Each column lies after its inputs, and one that has none lies just before its first reader.
 * @param {Step[]} steps
 */
function assignLayers(steps) {
  const into = Map.groupBy(steps, (step) => step.to);
  /** @type {Map<Column, number>} */
  const layers = new Map();
  /** @type {(column: Column) => number} */
  const layer = (column) => {
    const inputs = layers.has(column) ? [] : (into.get(column) ?? []);
    const found = Math.max(layers.get(column) ?? 0, ...inputs.map((it) => layer(it.from) + 1));
    layers.set(column, found);
    return found;
  };
  for (const step of steps) layer(step.to);
  for (const [from, out] of Map.groupBy(steps, (step) => step.from)) {
    if (!into.has(from)) layers.set(from, Math.min(...out.map((step) => layer(step.to))) - 1);
  }
  return layers;
}

/**
 * @param {Table} table
 * @param {Column[]} columns
 * @param {number} layer
 * @param {Map<Column, Row>} rows Gains one for each column.
 */
function card(table, columns, layer, rows) {
  const head = h("a", { class: "head", href: href(table) }, icon(table.nature), h("b", {}, table.name));
  head.style.height = `${HEAD}px`;
  const element = h("div", { class: `card ${table.nature}` }, head);
  /** @type {Box} */
  const box = { element, at: [0, 0], width: WIDTH, height: HEAD };
  for (const column of columns) {
    const { name, type, formula } = column;
    const row = h(
      "a",
      { href: href(column), title: formula ?? name },
      h("b", {}, name),
      h("small", {}, type),
      formula && h("code", {}, formula),
    );
    const height = ROW + (formula ? FORMULA : 0);
    row.style.height = `${height}px`;
    element.append(row);
    rows.set(column, { element: row, card: box, layer, middle: box.height + height / 2 });
    box.height += height;
  }
  return box;
}

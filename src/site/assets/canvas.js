// A drawing of boxes and wires that can be moved and zoomed, by mouse, touch and keyboard.

import { button, h, icon, svg } from "#dom";

/** @import { Point } from "#data" */

/** @typedef {{ element: HTMLElement, at: Point, width: number, height: number }} Box */

/**
 * @typedef {object} Wire
 * @property {Point[]} points It curves from the first to the second, and from each to the next.
 * @property {[HTMLElement, HTMLElement]} ends Pointing at either lights it up.
 * @property {string | null} label
 * @property {boolean} isDashed
 */

/**
 * @typedef {object} Drawing
 * @property {string} title
 * @property {Box[]} boxes
 * @property {Wire[]} wires
 * @property {Box} [subject] What must be legible at first, even if the rest does not fit.
 */

const MARGIN = 28;
const MAX_SCALE = 2;
const LEGIBLE_SCALE = 0.85;
const SMALLEST_LEGIBLE_SCALE = 0.55;
/** Below this, text is left out, which keeps a large graph quick. */
const TEXT_SCALE = 0.22;
const ZOOM_STEP = 1.4;
const KEY_STEP = 80;
const DRAG_THRESHOLD = 4;
const LABEL_HEIGHT = 20;

/**
 * @param {Drawing} drawing
 * @param {boolean} fillsPage If not, the wheel scrolls the page unless Ctrl is held.
 */
export function canvas(drawing, fillsPage = false) {
  const { title, boxes, wires } = drawing;
  const bounds = boundsOf(drawing);
  const sheet = h("div", { class: "sheet far" }, wiring(wires), boxes.map(placed));
  const frame = h("div", {
    class: fillsPage ? "canvas full" : "canvas",
    role: "group",
    "aria-label": `${title}. Arrow keys move it, plus and minus zoom, and zero fits it.`,
    tabindex: 0,
  });
  const whenNarrow = drawing.subject ? "100vh" : `${(100 * bounds.height) / (bounds.width || 1)}vw`;
  frame.style.setProperty("--content", `min(${bounds.height}px, ${whenNarrow}) + ${3 * MARGIN}px`);
  const view = new View(frame, sheet, bounds);
  const tools = h(
    "div",
    { class: "tools" },
    button({ class: "tool", "aria-label": "Zoom in" }, () => view.zoom(ZOOM_STEP), icon("plus")),
    button({ class: "tool", "aria-label": "Zoom out" }, () => view.zoom(1 / ZOOM_STEP), icon("minus")),
    button({ class: "tool", "aria-label": "Fit" }, () => view.fit(), icon("fit")),
  );
  frame.append(sheet, tools);

  let width = 0;
  new ResizeObserver(() => {
    if (frame.clientWidth !== width) view.fit(drawing.subject);
    width = frame.clientWidth;
  }).observe(frame);
  listenToPointers(frame, view);
  listenToKeys(frame, sheet, view);
  frame.addEventListener("wheel", (event) => {
    if (!fillsPage && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    view.zoom(2 ** (-Math.max(-60, Math.min(60, event.deltaY)) / 150), [event.x, event.y]);
  });
  return frame;
}

/** @param {Box} box */
function placed({ element, at: [x, y], width, height }) {
  element.style.cssText = `left:${x}px;top:${y}px;width:${width}px;height:${height}px`;
  return element;
}

/** @param {Drawing} drawing */
function boundsOf({ boxes, wires }) {
  let [left, top, right, bottom] = [Infinity, Infinity, 0, 0];
  const corners = boxes.flatMap(({ at, width, height }) => [at, [at[0] + width, at[1] + height]]);
  for (const [x, y] of corners.concat(wires.flatMap((wire) => wire.points))) {
    [left, top] = [Math.min(left, x), Math.min(top, y)];
    [right, bottom] = [Math.max(right, x), Math.max(bottom, y)];
  }
  return boxes.length ? new DOMRect(left, top, right - left, bottom - top) : new DOMRect();
}

/** @param {Wire[]} wires */
function wiring(wires) {
  /** @type {Set<string>} */
  const taken = new Set();
  const drawn = wires.map(({ points, ends, label, isDashed }) => {
    const path = svg("path", { class: isDashed && "dashed", d: curve(points) });
    const text = label && labelOn(points, label, taken);
    for (const end of ends) lightUp(end, text ? [path, text] : [path]);
    return { path, text };
  });
  const [paths, labels] = [drawn.map((it) => it.path), drawn.map((it) => it.text)];
  return svg("svg", { class: "wires" }, paths, labels);
}

/**
 * @param {HTMLElement} end
 * @param {Element[]} parts
 */
function lightUp(end, parts) {
  const update = () => parts.forEach((it) => it.classList.toggle("lit", end.matches(":hover, :focus")));
  for (const type of ["pointerenter", "pointerleave", "focus", "blur"]) {
    end.addEventListener(type, update);
  }
}

/** @param {Point[]} points */
function curve(points) {
  const parts = points.map(([x, y], index) => {
    if (!index) return `M${x} ${y}`;
    const [lastX, lastY] = points[index - 1];
    const middle = (lastX + x) / 2;
    return `C${middle} ${lastY} ${middle} ${y} ${x} ${y}`;
  });
  return `${parts.join("")}m-6 -4l6 4l-6 4`;
}

/**
 * Sets a label on the wire's last curve, in a place that no other has `taken` if there is one.
 * @param {Point[]} points
 * @param {string} label
 * @param {Set<string>} taken
 */
function labelOn(points, label, taken) {
  const [[fromX, fromY], [toX, toY]] = points.slice(-2);
  const x = (fromX + toX) / 2;
  const heights = [0.5, 0.65, 0.35, 0.8, 0.2].map((share) => fromY + (toY - fromY) * share);
  /** @param {number} y */
  const cell = (y) => `${x} ${Math.round(y / LABEL_HEIGHT)}`;
  const y = heights.find((it) => !taken.has(cell(it))) ?? heights[0];
  taken.add(cell(y));
  const shown = label.length > 26 ? `${label.slice(0, 25)}…` : label;
  return svg("text", { x, y }, shown, shown !== label && svg("title", {}, label));
}

/** Which part of the sheet the frame shows. */
class View {
  x = 0;
  y = 0;
  scale = 1;

  /**
   * @param {HTMLElement} frame
   * @param {HTMLElement} sheet
   * @param {DOMRect} bounds
   */
  constructor(frame, sheet, bounds) {
    this.frame = frame;
    this.sheet = sheet;
    this.bounds = bounds;
  }

  get fittingScale() {
    const { frame, bounds } = this;
    const across = (frame.clientWidth - 2 * MARGIN) / bounds.width;
    return Math.max(1e-4, Math.min(1, across, (frame.clientHeight - 2 * MARGIN) / bounds.height));
  }

  /** @param {Box} [subject] */
  fit(subject) {
    const { frame, bounds } = this;
    const isTooSmall = subject && this.fittingScale < SMALLEST_LEGIBLE_SCALE;
    const scale = (this.scale = isTooSmall ? LEGIBLE_SCALE : this.fittingScale);
    const { at, width, height } = subject ?? { at: [0, 0], width: 0, height: 0 };
    /** @type {(room: number, start: number, length: number, centre: number) => number} */
    const offset = (room, start, length, centre) => {
      const slack = room - length * scale;
      if (slack >= 2 * MARGIN - 1) return slack / 2 - start * scale;
      const centred = room / 2 - (centre - start) * scale;
      return Math.max(slack - MARGIN, Math.min(MARGIN, centred)) - start * scale;
    };
    this.x = offset(frame.clientWidth, bounds.x, bounds.width, at[0] + width / 2);
    this.y = offset(frame.clientHeight, bounds.y, bounds.height, at[1] + height / 2);
    this.move(0, 0);
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  move(right, down) {
    this.x += right;
    this.y += down;
    this.sheet.style.transform = `translate(${this.x}px, ${this.y}px) scale(${this.scale})`;
    this.sheet.classList.toggle("far", this.scale < TEXT_SCALE);
  }

  /**
   * @param {number} factor
   * @param {Point} [pivot] In the window. It stays where it is.
   */
  zoom(factor, pivot) {
    const { left, top, width, height } = this.frame.getBoundingClientRect();
    const [x, y] = pivot ? [pivot[0] - left, pivot[1] - top] : [width / 2, height / 2];
    const scale = Math.max(this.fittingScale / 2, Math.min(MAX_SCALE, this.scale * factor));
    const growth = scale / this.scale - 1;
    this.scale = scale;
    this.move((this.x - x) * growth, (this.y - y) * growth);
  }

  /** @param {Element} element */
  reveal(element) {
    this.zoom(Math.max(1, LEGIBLE_SCALE / this.scale));
    const [outer, inner] = [this.frame, element].map((it) => it.getBoundingClientRect());
    /** @type {(start: "left" | "top", end: "right" | "bottom") => number} */
    const shift = (start, end) =>
      Math.max(outer[start] + MARGIN - inner[start], Math.min(0, outer[end] - MARGIN - inner[end]));
    this.move(shift("left", "right"), shift("top", "bottom"));
  }
}

/**
 * One pointer drags, and two pinch.
 * @param {HTMLElement} frame
 * @param {View} view
 */
function listenToPointers(frame, view) {
  /** @type {Map<number, Point>} */
  const pointers = new Map();
  frame.addEventListener("dragstart", (event) => event.preventDefault());
  frame.addEventListener("pointerdown", (event) => {
    if (event.button === 0) pointers.set(event.pointerId, [event.x, event.y]);
  });
  frame.addEventListener("pointermove", ({ pointerId, x, y }) => {
    const last = pointers.get(pointerId);
    if (!last) return;
    const [right, down] = [x - last[0], y - last[1]];
    // Capturing the pointer cancels the click, so that waits until this is plainly a drag.
    if (!frame.hasPointerCapture(pointerId) && Math.hypot(right, down) < DRAG_THRESHOLD) return;
    frame.setPointerCapture(pointerId);
    pointers.set(pointerId, [x, y]);
    const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
    /** @type {(a: Point, b: Point) => number} */
    const distance = (a, b) => Math.max(1, Math.hypot(a[0] - b[0], a[1] - b[1]));
    if (other) view.zoom(distance([x, y], other) / distance(last, other), other);
    else view.move(right, down);
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel", "pointerleave"])) {
    frame.addEventListener(type, (event) => pointers.delete(event.pointerId));
  }
}

/**
 * @param {HTMLElement} frame
 * @param {HTMLElement} sheet
 * @param {View} view
 */
function listenToKeys(frame, sheet, view) {
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    ArrowLeft: () => view.move(KEY_STEP, 0),
    ArrowRight: () => view.move(-KEY_STEP, 0),
    ArrowUp: () => view.move(0, KEY_STEP),
    ArrowDown: () => view.move(0, -KEY_STEP),
    "+": () => view.zoom(ZOOM_STEP),
    "=": () => view.zoom(ZOOM_STEP),
    "-": () => view.zoom(1 / ZOOM_STEP),
    0: () => view.fit(),
  };
  frame.addEventListener("keydown", (event) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  sheet.addEventListener("focusin", ({ target }) => {
    if (target instanceof Element && target.matches(":focus-visible")) view.reveal(target);
  });
}

/**
 * Places layers from left to right, and the items of each in a column about the same middle.
 * @param {{ at: Point, height: number }[][]} layers
 * @param {number} pitch
 */
export function stack(layers, pitch) {
  const gap = 20;
  const heights = layers.map((layer) => layer.reduce((sum, it) => sum + it.height + gap, 0));
  for (const [index, layer] of layers.entries()) {
    let top = (Math.max(...heights) - heights[index]) / 2;
    for (const item of layer) {
      item.at = [index * pitch, top];
      top += item.height + gap;
    }
  }
}

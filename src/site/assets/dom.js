// Builds elements. A string only ever becomes a text node or an attribute's value.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes Those that are false, null or undefined are left out.
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value || value === 0) element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/** @param {string} id Of an element of `body.html`. */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Attributes} attributes
 * @param {() => void} action
 * @param {Child[]} children
 */
export function button(attributes, action, ...children) {
  const element = h("button", attributes, children);
  element.addEventListener("click", action);
  return element;
}

/**
 * Makes its content when it is first opened.
 * @param {string} summary
 * @param {() => Child | Child[]} content
 */
export function disclosure(summary, content) {
  const details = h("details", {}, h("summary", {}, summary));
  details.addEventListener("toggle", () => fill(details, {}, [content()]), { once: true });
  return details;
}

/**
 * @param {string} title
 * @param {(Child | Child[])[]} children
 */
export function section(title, ...children) {
  return h("section", { "aria-label": title }, h("h2", {}, title), ...children);
}

/** @param {string} sentence In which backticks mark code. */
export function prose(sentence) {
  return sentence.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/** @param {[string, string][]} facts */
export function factList(facts) {
  const items = facts.map(([label, text]) =>
    h("div", {}, h("dt", {}, label), h("dd", {}, prose(text))),
  );
  return h("dl", { class: "facts" }, items);
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** Strokes on a grid of 16. */
const ICONS = {
  source: "M3 4c0-2.7 10-2.7 10 0S3 6.7 3 4v8c0 2.7 10 2.7 10 0V4M3 8c0 2.7 10 2.7 10 0",
  plain: "M1.5 8Q8-.5 14.5 8Q8 16.5 1.5 8M8 6.5a1.5 1.5 0 1 0 .01 0",
  whole: "M2.5 3h11v10h-11zM2.5 6.5h11M6.5 6.5V13",
  incremental: "M2 13.5h12M2.5 13.5v-4H6v4M6 9.5v-3h3.7v7M9.7 6.5V3h3.8v10.5",
  keyed: "M5 8a3 3 0 1 0 .01 0M7.2 8.8 13.5 2.5M11.5 4.5l2 2M9.5 6.5 11 8",
  export: "M8 10V2.5M5 5.5l3-3 3 3M2.5 9.5v4h11v-4",
  dataset: "M7 3.5A5.2 5.2 0 1 0 12.5 9H7zM9.5 1.8v4.7h4.7A5 5 0 0 0 9.5 1.8",
  brand: "M2 4h3c4 0 2 4 6 4h3M2 12h3c4 0 2-4 6-4",
  search: "M7 2.5a4.5 4.5 0 1 0 .01 0M10.3 10.3 14 14",
  theme: "M8 2a6 6 0 1 0 .01 0M8 2v12M8 5h5M8 8h6M8 11h5",
  plus: "M3 8h10M8 3v10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
};

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const attributes = { class: `icon ${name}`, viewBox: "0 0 16 16", "aria-hidden": true };
  return svg("svg", attributes, svg("path", { d: ICONS[name] }));
}

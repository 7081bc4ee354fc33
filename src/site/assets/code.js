// Shows code, with its keywords, strings and comments marked.

import { button, h, prose } from "#dom";

/** @import { Listing } from "#data" */

const KEYWORDS = `add all alter and as asc between by case cast create cross current delete desc
  distinct drop else end except exists external false filter following from full group having if in
  inner insert intersect interval into is join lateral left like limit location matched merge not
  null on or order outer over partition preceding range recursive right row rows select set table
  then true unbounded union unnest using values when where with`.split(/\s+/);

/** Each group's name is a class of the style sheet. */
const TOKEN = new RegExp(
  [
    String.raw`(?<comment>(?:--|#).*|/\*[^]*?(?:\*/|$))`,
    String.raw`(?<string>'[^']*'|"[^"]*")`,
    String.raw`(?<number>\b\d+(?:\.\d+)?\b)`,
    String.raw`(?<keyword>\b(?:${KEYWORDS.join("|")})\b|\b\w+(?=:\s))`,
    String.raw`(?<call>\b\w+(?=\())`,
  ].join("|"),
  "gi",
);

/** @param {string} text */
export function highlighted(text) {
  const parts = [];
  let copied = 0;
  for (const { 0: token, index, groups = {} } of text.matchAll(TOKEN)) {
    const kind = Object.keys(groups).find((name) => groups[name]);
    parts.push(text.slice(copied, index), h("span", { class: kind }, token));
    copied = index + token.length;
  }
  return h("pre", {}, h("code", {}, parts, text.slice(copied)));
}

/**
 * Shows one at a time.
 * @param {Listing[]} all
 */
export function listings(all) {
  const [note, body] = [h("span", { class: "note" }), h("div")];
  const tabs = all.map((listing, index) => button({}, () => show(index), listing.title));
  /** @param {number} shown */
  function show(shown) {
    tabs.forEach((tab, index) => tab.setAttribute("aria-pressed", String(index === shown)));
    note.replaceChildren(...prose(all[shown].note));
    body.replaceChildren(highlighted(all[shown].text));
  }
  show(0);
  return h("div", { class: "listings panel" }, h("div", { class: "tabs" }, tabs, note), body);
}

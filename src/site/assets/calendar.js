// A view's periods, as a row of days for each month.

import { count, disclosure, h } from "#dom";

/** @import { PeriodState, Stretch, Table } from "#data" */

/** @type {[PeriodState, string][]} A day shows the last of these that it holds. */
const STATES = [
  ["written", "written"],
  ["open", "open: rows still to come may change them"],
  ["skipped", "skipped: their source files had expired"],
  ["unfinished", "unfinished: a run still owes them"],
];

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const MONTHS_SHOWN = 12;

/** @param {Table} table */
export function statusBadge({ status }) {
  return status && h("span", { class: "badge state", "data-state": status.state }, status.state);
}

/** @param {Stretch[]} stretches In order, and at least one. */
export function calendar(stretches) {
  const first = monthOf(stretches[0].days[0]);
  const end = monthOf(stretches[stretches.length - 1].days[1]) + 1;
  const recent = Math.max(first, end - MONTHS_SHOWN);
  return h(
    "div",
    { class: "calendar panel" },
    recent > first &&
      disclosure(count(recent - first, "earlier month"), () => months(first, recent, stretches)),
    months(recent, end, stretches),
    h("dl", {}, STATES.map(([state, words]) => key(state, words, stretches))),
  );
}

/** @param {string} day As `2024-01-15`. Months are counted from the year 0. */
function monthOf(day) {
  return Number(day.slice(0, -6)) * 12 + Number(day.slice(-5, -3)) - 1;
}

/**
 * The list below it says the same in words, so screen readers skip it.
 * @param {number} first
 * @param {number} end
 * @param {Stretch[]} stretches
 */
function months(first, end, stretches) {
  const numbers = [1, 8, 15, 22, 29].map((day) => h("small", { style: `grid-column:${day + 1}` }, `${day}`));
  const rows = Array.from({ length: end - first }, (_, index) => month(first + index, stretches));
  return h("div", { class: "months", "aria-hidden": true }, h("div", {}, numbers), rows);
}

/**
 * @param {number} number
 * @param {Stretch[]} stretches
 */
function month(number, stretches) {
  const [year, index] = [Math.floor(number / 12), number % 12];
  const own = stretches.filter(({ days }) => monthOf(days[0]) <= number && number <= monthOf(days[1]));
  const cells = Array.from({ length: new Date(year, index + 1, 0).getDate() }, (_, day) => {
    const parts = [year, index + 1, day + 1];
    const date = parts.map((it, at) => String(it).padStart(at ? 2 : 4, "0")).join("-");
    const held = own.filter(({ days }) => days[0] <= date && date <= days[1]);
    const states = STATES.map(([state]) => state).filter((it) => held.some(({ state }) => state === it));
    return h("i", { class: states.at(-1), title: `${date}: ${states.join(", ") || "no period"}` });
  });
  return h("div", {}, h("span", {}, `${MONTHS[index]} ${year}`), cells);
}

/**
 * @param {PeriodState} state
 * @param {string} words
 * @param {Stretch[]} stretches
 */
function key(state, words, stretches) {
  const own = stretches.filter((it) => it.state === state);
  const total = own.reduce((sum, it) => sum + it.count, 0);
  const term = h("dt", {}, h("i", { class: state }), `${count(total, "period")} ${words}`);
  return total > 0 && h("div", {}, term, h("dd", {}, own.map((it) => h("span", {}, it.label))));
}

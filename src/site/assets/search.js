// Finds tables and columns by their names and descriptions.

import { groups, href } from "#data";
import { count, h, icon } from "#dom";

/** @import { Column, Table } from "#data" */

/** @typedef {{ subject: Table | Column, name: string, path: string, text: string }} Entry */

const MAX_RESULTS = 50;

/** @type {Entry[] | undefined} */
let entries;

/**
 * @param {Table | Column} subject
 * @returns {Entry}
 */
function entry(subject) {
  const { name, description } = subject;
  const path = "table" in subject ? `${subject.table.name}.${name}` : name;
  return { subject, name, path, text: `${path} ${description ?? ""}`.toLowerCase() };
}

/**
 * Those that hold every word, the best first. Tables come before columns that match as well.
 * @param {string} query
 */
function find(query) {
  const tables = groups.flatMap((group) => group.tables);
  const columns = () => tables.flatMap((table) => table.columns.filter((it) => !it.is_hidden));
  entries ??= [...tables, ...columns()].map(entry);
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return tables;
  const scored = entries
    .filter(({ text }) => words.every((word) => text.includes(word)))
    .map(({ subject, name, path }) => {
      const hits = words.flatMap((word) => [
        name === word || path === word,
        name.startsWith(word),
        name.includes(word),
        path.includes(word),
      ]);
      return { subject, score: hits.filter(Boolean).length };
    });
  return scored.sort((a, b) => b.score - a.score).map(({ subject }) => subject);
}

/**
 * @param {Table | Column} subject
 * @param {number} index
 */
function result(subject, index) {
  const isColumn = "table" in subject;
  return h(
    "a",
    { id: `result-${index}`, role: "option", href: href(subject), tabindex: -1 },
    icon((isColumn ? subject.table : subject).nature),
    h("b", { class: "name" }, isColumn && h("span", {}, `${subject.table.name}.`), subject.name),
    h("span", { class: "text" }, subject.description),
    h("small", {}, isColumn ? subject.type : subject.summary),
  );
}

/** Adds the dialog to the page, and returns what opens it. */
export function installSearch() {
  const input = h("input", {
    role: "combobox",
    placeholder: "Search tables, columns and descriptions",
    "aria-label": "Search",
    "aria-controls": "results",
    "aria-expanded": true,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
  const list = h("div", { id: "results", class: "index", role: "listbox", "aria-label": "Results" });
  const total = h("p", { class: "note", role: "status" });
  const dialog = h("dialog", { "aria-label": "Search" }, h("label", {}, icon("search"), input), list, total);
  document.body.append(dialog);

  /** @type {HTMLElement[]} */
  let options = [];
  let chosen = 0;
  /** @param {number} index */
  function choose(index) {
    chosen = (index + options.length) % options.length;
    options.forEach((option, at) => option.setAttribute("aria-selected", String(at === chosen)));
    input.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
    options[chosen]?.scrollIntoView({ block: "nearest" });
  }
  function update() {
    const found = find(input.value);
    options = found.slice(0, MAX_RESULTS).map(result);
    list.replaceChildren(...options);
    const cut = found.length > MAX_RESULTS ? `, of which these are the first ${MAX_RESULTS}` : "";
    total.textContent = count(found.length, "result") + cut;
    choose(0);
  }

  input.addEventListener("input", update);
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "ArrowDown") choose(chosen + 1);
    else if (event.key === "ArrowUp") choose(chosen - 1);
    else if (event.key === "Enter") options[chosen]?.click();
    else return;
    event.preventDefault();
  });
  dialog.addEventListener("click", ({ target }) => {
    if (target === dialog || (target instanceof Element && target.closest("a"))) dialog.close();
  });
  return () => {
    dialog.showModal();
    input.select();
    update();
  };
}

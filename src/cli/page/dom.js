// Builds elements. Strings only ever become text nodes, so no name can turn into markup.

/** @typedef {Node | string} Content */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {string} className @param {Content[]} children */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} label @param {string} className @param {() => void} action */
export function button(label, className, action) {
  const made = element("button", className, label);
  made.addEventListener("click", action);
  return made;
}

/** @param {number} part @param {number} whole @param {string} colour */
export function meter(part, whole, colour) {
  const fill = element("div", "");
  fill.style.width = part > 0 ? `max(2px, ${Math.min(100, (100 * part) / whole)}%)` : "0";
  fill.style.background = colour;
  return element("div", "meter", fill);
}

/** @param {string} name @param {string} colour */
export function swatchAndName(name, colour) {
  const swatch = element("span", "swatch");
  swatch.style.background = colour;
  const label = element("span", "name", name);
  label.title = name;
  return element("span", "", swatch, label);
}

/** @param {string} id @param {string[]} headings @param {Content[][]} rows */
export function fillTable(id, headings, rows) {
  /** @param {string} tag @param {Content[]} cells */
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const table = byId(id);
  if (headings.length > 0 && rows.length > 0) table.append(row("th", headings));
  for (const cells of rows) table.append(row("td", cells));
}

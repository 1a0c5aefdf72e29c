// Numbers as text, and the small elements that all views use. Text only ever becomes text nodes.

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
function make(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Record<string, string | number | boolean>} attributes
 */
function having(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** For lists too long to spread into a call. @type {<T extends Element>(parent: T, children: Node[]) => T} */
const filled = (parent, children) => {
  for (const child of children) parent.append(child);
  return parent;
};

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => SVGElement} */
const shape = (tag, attributes, ...children) =>
  having(
    filled(
      document.createElementNS("http://www.w3.org/2000/svg", tag),
      children.map((child) => (typeof child === "string" ? new Text(child) : child)),
    ),
    attributes,
  );

const exact = new Intl.NumberFormat("en", {maximumFractionDigits: 9});
const brief = new Intl.NumberFormat("en", {notation: "compact", maximumSignificantDigits: 3});

/** JavaScript's numbers have 53 bits. @param {number} count */
const countText = (count) =>
  count > Number.MAX_SAFE_INTEGER ? `≈${count.toExponential(6)}` : exact.format(count);

/** @param {number} share */
const shareText = (share) =>
  !share ? "" : share < 0.00005 ? "<0.01%" : `${(share * 100).toFixed(2)}%`;

/** In percentage points. @param {number} change */
const changeText = (change) =>
  Math.abs(change) < 1e-12 ? "" : `${change > 0 ? "+" : "−"}${Math.abs(change * 100).toFixed(2)}`;

/** @type {(count: number, noun: string) => string} */
const plural = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} text */
const capital = (text) => text[0].toUpperCase() + text.slice(1);

/** @param {number} side */
const sideName = (side) => (isDiff ? ["Old", "New"][side] : "");

/** @type {(side: number, what: string) => string} */
const sideTitle = (side, what) => capital(`${sideName(side)} ${what}`.trim());

/** Sets the number, from 0 to 1, by which the style sheet sizes or shades an element. @type {<T extends HTMLElement | SVGElement>(element: T, amount: number) => T} */
const scaled = (element, amount) => {
  element.style.setProperty("--amount", String(amount || 0));
  return element;
};

/** @type {(text: string, amount: number, className?: string) => HTMLElement} */
const barCell = (text, amount, className = "") =>
  scaled(make("span", `number bar ${className}`, text), amount);

/** @param {number} change */
const direction = (change) => (change > 0 ? "up" : "down");

/** Only a change that shows in the digits gets a colour. @param {number} change */
const changeClass = (change) => (Math.abs(change) < 0.00005 ? "muted" : direction(change));

/** @type {(change: number, largest: number) => HTMLElement} */
const changeCell = (change, largest) =>
  barCell(changeText(change), Math.abs(change) / largest, changeClass(change));

/** @param {string} status */
const badge = (status) => status !== "kept" && make("span", `badge ${status}`, status);

/** Plain text if the report lacks it. @param {string} name */
const functionLink = (name) =>
  hasFunction(name)
    ? having(make("a", "", name), {href: `#${new URLSearchParams({f: name})}`})
    : make("span", "", name);

/** @type {(title: string, value: string, note?: string, className?: string) => HTMLElement} */
const tile = (title, value, note = "", className = "") =>
  make(
    "div",
    "tile",
    make("div", "title", title),
    make("div", `value ${className}`, value),
    having(make("div", "note", note), {title: note}),
  );

/** @type {(text: string, action: () => void, className?: string) => HTMLButtonElement} */
const button = (text, action, className = "") => {
  const element = make("button", className, text);
  element.addEventListener("click", action);
  return element;
};

/** Rows in chunks, which the browser lays out only when they come into view. @param {HTMLElement[]} rows */
function chunked(rows) {
  const CHUNK = 100;
  const list = make("div");
  for (let first = 0; first < rows.length; first += CHUNK) {
    const chunk = make("div", "chunk", ...rows.slice(first, first + CHUNK));
    list.append(scaled(chunk, chunk.childElementCount));
  }
  return list;
}

/** Scrolls only the pane that the element is in. @param {Element} element */
function centre(element) {
  const scroller = element.closest(".scroller");
  if (!scroller) return;
  const [box, frame] = [element.getBoundingClientRect(), scroller.getBoundingClientRect()];
  scroller.scrollBy(
    element instanceof SVGElement ? box.left - frame.left - (frame.width - box.width) / 2 : 0,
    box.top - frame.top - frame.height / 2,
  );
}

/** Marks one row of a list at a time, and steps through them from the hottest down. */
class Spotlight {
  marked = 0;
  step = 0;
  /** @type {((row: number) => void) | undefined} */
  follow;

  /** @param {HTMLElement[]} rows @param {number[]} heats */
  constructor(rows, heats) {
    this.rows = rows;
    this.byHeat = [...heats.keys()].filter((row) => heats[row]).sort((a, b) => heats[b] - heats[a]);
  }

  /** @param {number} row */
  show(row) {
    this.rows[this.marked].ariaSelected = "false";
    this.rows[(this.marked = row)].ariaSelected = "true";
    centre(this.rows[row]);
    this.follow?.(row);
  }

  next() {
    const unfolded = this.byHeat.filter((row) => !this.rows[row].hidden);
    if (unfolded.length) this.show(unfolded[this.step++ % unfolded.length]);
  }
}

/**
 * One screen of the page.
 * @typedef {{element: HTMLElement, title: string, keys?: Record<string, () => void>, shown?: () => void}} View
 */

// The profile, from the data elements that report.c describes. A function is its place in the table.
"use strict";

/**
 * @typedef {{path: string, kind: string, metric: string, functions: number, total: number}} Profile
 * @typedef {{functions: number, old_share: number, new_share: number}} FateFigures
 * @typedef {object} Summary
 * @property {string} noun
 * @property {boolean} has_entries
 * @property {boolean} has_parts
 * @property {number} part_size
 * @property {Profile} old
 * @property {Profile} [new]
 * @property {number | null} total_change
 * @property {string} overlap_by
 * @property {number} overlap
 * @property {Record<string, FateFigures>} by_status
 * @property {string[]} metrics
 * @property {string[]} ledgers
 *
 * @typedef {object} Detail
 * @property {(number | null)[]} counts by side
 * @property {number} type
 * @property {number} depth
 * @property {string} label
 * @property {string} name
 * @property {number[]} missed by side
 */

/** enum pm_detail_type */
const TYPE = {
  counter: 0,
  line: 1,
  edge: 2,
  instruction: 3,
  inlined: 4,
  context: 5,
  site: 6,
  caller: 7,
  value: 8,
};
/** enum pm_fate */
const FATES = ["kept", "new", "vanished", "stale"];

/** @param {string} name */
const dataElements = (name) => [...document.querySelectorAll(`script.${name}`)];
/** @param {Element} element */
const parseData = (element) => JSON.parse(element.textContent ?? "");

/** @type {Summary} */
const summary = parseData(dataElements("summary")[0]);
const profiles = summary.new ? [summary.old, summary.new] : [summary.old];
const isDiff = profiles.length === 2;
const SIDES = profiles.map((_, side) => side);

function readFunctions() {
  const parts = dataElements("rows");
  const room = parts.length * summary.part_size;
  const table = {
    /** @type {string[]} */ names: [],
    counts: SIDES.map(() => new Float64Array(room)),
    entries: new Float64Array(room),
    fates: new Uint8Array(room),
    overlaps: new Float32Array(room),
  };
  for (const part of parts) {
    const cells = parseData(part);
    for (let at = 0; at < cells.length;) {
      const id = table.names.push(cells[at++]) - 1;
      table.counts[0][id] = cells[at++];
      if (isDiff) {
        table.counts[1][id] = cells[at++];
        table.fates[id] = cells[at++];
        table.overlaps[id] = cells[at++];
      } else {
        table.entries[id] = cells[at++];
      }
    }
    part.remove();
  }
  return table;
}

const functions = readFunctions();

/** @type {(side: number, count: number | null) => number} */
const shareOfCount = (side, count) => (count ? count / profiles[side].total : 0);
/** @type {(side: number, id: number) => number} */
const shareOf = (side, id) => shareOfCount(side, functions.counts[side][id]);
/** @param {number} id */
const changeOf = (id) => shareOf(1, id) - shareOf(0, id);
/** The larger of its shares. @param {number} id */
const weightOf = (id) => Math.max(shareOf(0, id), isDiff ? shareOf(1, id) : 0);

/**
 * @param {number} id
 * @returns {{symbol: string, listings: Detail[][]}}
 */
function detailsOf(id) {
  const part = dataElements("details")[Math.floor(id / summary.part_size)];
  /** @type {[string, ...any[][]]} */
  const [symbol, ...listings] = parseData(part)[id % summary.part_size] || [""];
  /** @type {(row: any, place: number) => Detail} */
  const expand = (row, place) => {
    const [
      old,
      now = null,
      type = TYPE.counter,
      depth = 0,
      label = `counter ${place}`,
      name = "",
      ...missed
    ] = Array.isArray(row) ? row : [row];
    return {counts: [old, now], type, depth, label, name, missed};
  };
  return {symbol, listings: listings.map((listing) => listing.map(expand))};
}

/** @type {Set<string> | undefined} */
let allNames;

/** @param {string} name */
const hasFunction = (name) => (allNames ??= new Set(functions.names)).has(name);

/** A link goes by name, so that it still works in the next report. @param {number} id */
function linkTo(id) {
  const name = functions.names[id];
  const link = new URLSearchParams({f: name});
  let namesakes = 0;
  for (let at = functions.names.indexOf(name); at < id; at = functions.names.indexOf(name, at + 1))
    namesakes++;
  if (namesakes) link.set("n", String(namesakes));
  return `#${link}`;
}

/** @param {URLSearchParams} link */
function linkedFunction(link) {
  const name = link.get("f") ?? "";
  let id = functions.names.indexOf(name);
  for (let left = Number(link.get("n")); left > 0 && id >= 0; left--)
    id = functions.names.indexOf(name, id + 1);
  return id;
}

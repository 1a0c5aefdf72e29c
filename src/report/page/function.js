// The page of one function: its figures, and its details as a tree.

/** @typedef {{element: HTMLElement, spotlight: Spotlight, startsHot?: boolean}} Pane */

/** @param {Detail} detail */
const heatOf = (detail) =>
  SIDES.reduce((sum, side) => sum + shareOfCount(side, detail.counts[side]), 0);

/**
 * Contexts and call targets have no order of their own, so the hottest go first.
 * @param {Detail[]} details parents first
 */
function hottestFirst(details) {
  /** @typedef {{detail: Detail, children: Branch[]}} Branch */
  /** @type {Branch[][]} */
  const levels = [[]];
  for (const detail of details)
    levels[detail.depth].push({detail, children: (levels[detail.depth + 1] = [])});
  /** @type {Detail[]} */
  const listed = [];
  /** @param {Branch[]} siblings */
  const list = (siblings) => {
    if (
      siblings.every(
        ({detail}) => detail.type === TYPE.context || (detail.type === TYPE.value && detail.depth),
      )
    )
      siblings.sort((a, b) => heatOf(b.detail) - heatOf(a.detail));
    for (const {detail, children} of siblings) {
      listed.push(detail);
      list(children);
    }
  };
  list(levels[0]);
  return listed;
}

/** @param {Detail} detail @param {HTMLElement | false} toggle */
function labelCell({label, name, depth, type}, toggle) {
  const cell = make(
    "span",
    "name",
    toggle || make("span", "toggle"),
    make("span", name ? "label" : "", label.replace("->", "→")),
    type === TYPE.inlined && badge("inlined"),
    !!name && functionLink(name),
  );
  cell.style.paddingLeft = `${Math.min(depth, 30) * 18}px`;
  return having(cell, {title: name || label});
}

/** @param {Detail[]} details @param {HTMLElement[]} rows */
function hideFolded(details, rows) {
  let foldedDepth = Infinity;
  details.forEach(({depth}, i) => {
    rows[i].hidden = depth > foldedDepth;
    if (!rows[i].hidden)
      foldedDepth = rows[i].querySelector("[aria-expanded=false]") ? depth : Infinity;
  });
}

/**
 * Shares are those within the function, so that two profiles show how its behaviour changed.
 * @param {Detail[]} listing
 * @param {number[]} sides
 * @param {number} id
 * @returns {Pane}
 */
function treePane(listing, sides, id) {
  const details = hottestFirst(listing);
  /** @type {(detail: Detail, side: number) => number} */
  const share = (detail, side) =>
    (detail.counts[side] ?? 0) / (functions.counts[side][id] || Infinity);
  /** @param {Detail} detail */
  const change = (detail) => share(detail, 1) - share(detail, 0);
  const largest = details.reduce(
    (most, detail) => Math.max(most, ...sides.map((side) => share(detail, side))),
    0,
  );
  const hasChange = sides.length === 2 && functions.fates[id] === 0;
  const hasMisses = details.some((detail) => detail.missed.some(Boolean));
  const columns = [
    ...(hasChange ? [["Change", "13ch"]] : []),
    ...sides.map((side) => [sideTitle(side, "share"), isDiff ? "13ch" : "18ch"]),
    ...sides.map((side) => [
      sideTitle(side, "count"),
      `${Math.max(countText(functions.counts[side][id]).length + 3, 13)}ch`,
    ]),
    ...(hasMisses ? sides.map((side) => [sideTitle(side, "missed"), "13ch"]) : []),
    [`Within the ${summary.noun}`, "minmax(20ch, 1fr)"],
  ];
  /** @type {HTMLElement[]} */
  const rows = details.map((detail, i) => {
    const counts = detail.type === TYPE.caller ? [null, null] : detail.counts;
    const toggle =
      details[i + 1]?.depth > detail.depth &&
      having(make("button", "toggle"), {"aria-expanded": true, "aria-label": "Fold"});
    if (toggle)
      toggle.addEventListener("click", () => {
        toggle.ariaExpanded = String(toggle.ariaExpanded === "false");
        hideFolded(details, rows);
      });
    return make(
      "div",
      counts.some(Boolean) ? "row" : "row idle",
      hasChange && changeCell(change(detail), largest),
      ...sides.map((side) =>
        barCell(
          shareText(share(detail, side)),
          share(detail, side) / largest,
          isDiff || detail.type > TYPE.context ? "plain" : "",
        ),
      ),
      ...sides.map((side) =>
        make("span", "number", counts[side] === null ? "" : countText(counts[side])),
      ),
      ...(hasMisses
        ? sides.map((side) =>
            make("span", "number", shareText(detail.missed[side] / (counts[side] || Infinity))),
          )
        : []),
      labelCell(detail, toggle),
    );
  });
  const head = make(
    "div",
    "row head",
    ...columns.map(([title], i) => make("span", i + 1 < columns.length ? "number" : "", title)),
  );
  const grid = make(
    "div",
    "grid tree",
    head,
    having(make("div", "scroller", chunked(rows)), {tabindex: 0}),
  );
  grid.style.setProperty("--columns", columns.map(([, width]) => width).join(" "));
  const heats = details.map((detail) => (detail.type <= TYPE.instruction ? heatOf(detail) : 0));
  return {element: make("div", "pane", grid), spotlight: new Spotlight(rows, heats)};
}

/** @param {Detail[][]} listings @param {number} id @returns {Pane[]} */
function panesOf(listings, id) {
  return listings.flatMap((listing, side) => {
    if (!listing.length) return [];
    if (listing[0].type === TYPE.instruction)
      return [codePane(listing, side, functions.counts[side][id] || Infinity)];
    return [treePane(listing, listings.length === 1 ? SIDES : [side], id)];
  });
}

/** @param {number} id */
function functionTiles(id) {
  const isShared = isDiff && shareOf(0, id) > 0 && shareOf(1, id) > 0;
  return [
    ...SIDES.map((side) =>
      tile(
        sideTitle(side, "share"),
        shareText(shareOf(side, id)) || "0%",
        `${countText(functions.counts[side][id])} ${profiles[side].metric}`,
      ),
    ),
    isDiff
      ? tile(
          "Change",
          changeText(changeOf(id)) || "0",
          "percentage points",
          changeClass(changeOf(id)),
        )
      : tile(
          "Rank",
          shareOf(0, id) ? countText(id + 1) : "–",
          `of ${countText(summary.old.functions)}`,
        ),
    !isDiff && summary.has_entries && tile("Entries", countText(functions.entries[id])),
    isShared &&
      summary.has_parts &&
      tile(
        "Overlap",
        `${functions.overlaps[id].toFixed(1)}%`,
        `by ${summary.overlap_by}, within it`,
      ),
  ];
}

/** @param {number} id @param {FunctionTable} table @returns {View} */
function functionView(id, table) {
  const name = functions.names[id];
  const {symbol, listings} = detailsOf(id);
  const panes = panesOf(listings, id);
  const nextHot = () => panes.forEach((pane) => pane.spotlight.next());
  const shown = () => panes.forEach((pane) => pane.startsHot && pane.spotlight.next());
  /** @param {number} step */
  const go = (step) => () => table.open(table.listed.indexOf(id) + step);
  const fate = FATES[functions.fates[id]];
  const steps = make(
    "div",
    "choices",
    panes.length > 0 && button("Next hot spot", nextHot),
    button("Previous", go(-1)),
    button("Next", go(1)),
  );
  const element = make(
    "main",
    "function",
    make("div", "heading", make("h1", "", badge(fate), name), steps),
    symbol !== name && !!symbol && make("div", "symbol", symbol),
    make("div", "tiles line", ...functionTiles(id)),
    fate === "stale" &&
      make(
        "p",
        "notice",
        "Its hash changed: the old counts are for other code, so these rows may not correspond.",
      ),
    panes.length
      ? make("div", panes.length > 1 ? "panes both" : "panes", ...panes.map((pane) => pane.element))
      : make(
          "p",
          "empty",
          weightOf(id) ? "The profile has nothing finer about it." : "It has no counts.",
        ),
  );
  return {element, title: name, keys: {"[": go(-1), "]": go(1), h: nextHot}, shown};
}

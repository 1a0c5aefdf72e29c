// The overview, and its table of all functions. Only the rows in sight exist as elements.

const ROW_HEIGHT = 28;
/** Browsers limit an element's height; beyond this, a pixel of scrolling moves further. */
const MAX_SCROLL_HEIGHT = 8e6;

/** @typedef {{title: string, width: string, key: (id: number) => number | string, cell: (id: number) => HTMLElement}} Column */

/** @returns {Column[]} */
function tableColumns() {
  const largest = hottest.reduce((most, id) => Math.max(most, weightOf(id)), 0);
  /** @type {(title: string, values: Float64Array, most: number) => Column} */
  const countColumn = (title, values, most) => ({
    title,
    width: `${Math.max(countText(most).length + 3, 13)}ch`,
    key: (id) => values[id],
    cell: (id) => make("span", "number", countText(values[id])),
  });
  /** @type {(Column | false)[]} */
  const columns = [
    isDiff && {
      title: "Change",
      width: "13ch",
      key: (id) => Math.abs(changeOf(id)),
      cell: (id) => changeCell(changeOf(id), Math.abs(changeOf(0))),
    },
    ...SIDES.map(
      (side) =>
        /** @type {Column} */ ({
          title: sideTitle(side, "share"),
          width: isDiff ? "13ch" : "18ch",
          key: (id) => shareOf(side, id),
          cell: (id) =>
            barCell(
              shareText(shareOf(side, id)),
              shareOf(side, id) / largest,
              isDiff ? "plain" : "",
            ),
        }),
    ),
    ...SIDES.map((side) =>
      countColumn(sideTitle(side, "count"), functions.counts[side], profiles[side].total),
    ),
    !isDiff && summary.has_entries && countColumn("Entries", functions.entries, summary.old.total),
    summary.has_parts && {
      title: "Overlap",
      width: "11ch",
      key: (id) => functions.overlaps[id],
      cell: (id) =>
        make(
          "span",
          "number",
          shareOf(0, id) && shareOf(1, id) ? `${functions.overlaps[id].toFixed(1)}%` : "",
        ),
    },
    {
      title: capital(summary.noun),
      width: "minmax(30ch, 1fr)",
      key: (id) => functions.names[id],
      cell: nameCell,
    },
  ];
  return columns.filter((column) => column !== false);
}

/** @param {number} id */
function nameCell(id) {
  const link = having(make("a", "", functions.names[id]), {
    title: functions.names[id],
    tabindex: -1,
  });
  // Finding a link's address takes a search, which scrolling cannot afford.
  link.addEventListener("pointerenter", () => (link.href = linkTo(id)), {once: true});
  return make("span", "name", badge(FATES[functions.fates[id]]), link);
}

class FunctionTable {
  columns = tableColumns();
  /** The functions come in the order of the first column. */
  sortedBy = 0;
  isReversed = false;
  orders = new Map([[0, functions.names.map((_, id) => id)]]);
  fate = -1;
  /** @type {number[]} */
  listed = [];
  cursor = 0;

  search = having(make("input"), {
    type: "search",
    placeholder: `Search ${summary.noun}s  ( / )`,
    "aria-label": "Search",
  });
  tally = having(make("span", "tally"), {role: "status"});
  headers = this.columns.map((column, i) =>
    having(
      button(column.title, () => this.sortBy(i)),
      {role: "columnheader"},
    ),
  );
  filters = ["all", ...Object.keys(summary.by_status ?? {}).slice(1)].map((name) =>
    button(capital(name), () => {
      this.fate = FATES.indexOf(name);
      this.refresh();
    }),
  );
  rows = having(make("div", "window"), {role: "rowgroup"});
  spacer = make("div", "", this.rows);
  scroller = having(make("div", "scroller", this.spacer), {tabindex: 0});

  constructor() {
    const head = having(make("div", "row head", ...this.headers), {role: "row"});
    const grid = having(make("div", "grid functions", head, this.scroller), {role: "grid"});
    grid.style.setProperty("--columns", this.columns.map((column) => column.width).join(" "));
    const toolbar = make(
      "div",
      "toolbar",
      this.search,
      isDiff && make("div", "choices", ...this.filters),
      this.tally,
    );
    this.element = make("section", "table", toolbar, grid);
    this.search.addEventListener("input", () => this.refresh());
    this.scroller.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.scroller);
    this.refresh();
  }

  /** @param {number} column */
  sortBy(column) {
    this.isReversed = column === this.sortedBy && !this.isReversed;
    this.sortedBy = column;
    if (!this.orders.has(column)) {
      const keys = functions.names.map((_, id) => this.columns[column].key(id));
      const sign = typeof keys[0] === "string" ? -1 : 1;
      const order = keys.map((_, id) => id);
      this.orders.set(
        column,
        order.sort((a, b) => (keys[a] === keys[b] ? 0 : keys[a] < keys[b] ? sign : -sign)),
      );
    }
    this.refresh();
  }

  /** Lists the functions whose names have all the words, in any case. */
  refresh() {
    const words = this.search.value.match(/\S+/g) ?? [];
    const patterns = words.map(
      (word) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i"),
    );
    this.listed = (this.orders.get(this.sortedBy) ?? []).filter(
      (id) =>
        (this.fate < 0 || functions.fates[id] === this.fate) &&
        patterns.every((pattern) => pattern.test(functions.names[id])),
    );
    if (this.isReversed) this.listed.reverse();
    const all = functions.names.length;
    const shares = SIDES.map(
      (side) => shareText(this.listed.reduce((sum, id) => sum + shareOf(side, id), 0)) || "0%",
    );
    this.tally.textContent =
      this.listed.length === all
        ? plural(all, summary.noun)
        : `${countText(this.listed.length)} of ${countText(all)}, with ${shares.join(" → ")}`;
    const ascends = this.isReversed !== (this.sortedBy === this.columns.length - 1);
    this.headers.forEach((header, i) =>
      having(header, {
        "aria-sort": i !== this.sortedBy ? "none" : ascends ? "ascending" : "descending",
      }),
    );
    this.filters.forEach((filter, i) =>
      having(filter, {"aria-pressed": i === Math.max(this.fate, 0)}),
    );
    this.spacer.style.height = `${Math.min(this.listed.length * ROW_HEIGHT, MAX_SCROLL_HEIGHT)}px`;
    this.cursor = this.scroller.scrollTop = 0;
    this.draw();
  }

  /** Pixels of rows for each pixel of scrolling. */
  get gear() {
    const {clientHeight} = this.scroller;
    const height = this.listed.length * ROW_HEIGHT;
    return height > MAX_SCROLL_HEIGHT
      ? (height - clientHeight) / (MAX_SCROLL_HEIGHT - clientHeight)
      : 1;
  }

  get pageRows() {
    return Math.floor(this.scroller.clientHeight / ROW_HEIGHT);
  }

  draw() {
    const MARGIN = 8; // rows beyond each edge, since the browser scrolls ahead of this script
    const {scrollTop} = this.scroller;
    const top = scrollTop * this.gear;
    const first = Math.max(Math.floor(top / ROW_HEIGHT) - MARGIN, 0);
    const rows = this.listed.slice(first, first + this.pageRows + 2 * MARGIN).map((id, i) => {
      const cells = this.columns.map((column) => having(column.cell(id), {role: "gridcell"}));
      const row = make("div", weightOf(id) ? "row" : "row idle", ...cells);
      row.addEventListener(
        "click",
        (event) => event.ctrlKey || event.metaKey || this.open(first + i),
      );
      return having(row, {role: "row", "aria-selected": first + i === this.cursor});
    });
    this.rows.style.transform = `translateY(${scrollTop - top + first * ROW_HEIGHT}px)`;
    this.rows.replaceChildren(...rows);
  }

  /** @param {number} rows */
  move(rows) {
    this.cursor = Math.max(Math.min(this.cursor + rows, this.listed.length - 1), 0);
    const top = this.cursor * ROW_HEIGHT;
    const least = (top + ROW_HEIGHT - this.scroller.clientHeight) / this.gear;
    this.scroller.scrollTop = Math.min(Math.max(this.scroller.scrollTop, least), top / this.gear);
    this.draw();
  }

  open(place = this.cursor) {
    if (place < 0 || place >= this.listed.length) return;
    this.cursor = place;
    location.hash = linkTo(this.listed[place]);
  }
}

/** @returns {Child[]} */
function summaryTiles() {
  const {old, noun, total_change: change} = summary;
  const totals = SIDES.map((side) =>
    tile(
      sideTitle(side, "total"),
      brief.format(profiles[side].total),
      `${countText(profiles[side].total)} ${profiles[side].metric}`,
    ),
  );
  if (!isDiff) {
    const idle = functions.names.length - old.functions;
    return [
      ...totals,
      tile(
        `${capital(noun)}s`,
        countText(old.functions),
        idle ? `and ${countText(idle)} without counts` : "all have counts",
      ),
      ...[50, 99].map((percent) =>
        tile(
          `${percent}% lies in`,
          countText(functionsHolding(percent / 100)),
          `of ${plural(old.functions, noun)}`,
        ),
      ),
    ];
  }
  if (change)
    totals[1].children[1].append(make("small", direction(change), `${changeText(change / 100)}%`));
  const fates = Object.entries(summary.by_status).slice(1);
  return [
    ...totals,
    tile("Overlap", `${summary.overlap.toFixed(1)}%`, `by ${summary.overlap_by}`),
    ...fates.map(([name, fate]) =>
      tile(
        capital(name),
        shareText(Math.max(fate.old_share, fate.new_share) / 100) || "0%",
        plural(fate.functions, noun),
      ),
    ),
    !summary.by_status.stale && tile("Stale", "–", "no hashes to compare", "muted"),
  ];
}

/** @param {FunctionTable} table @returns {View} */
function overview(table) {
  const tiles = make("div", `tiles ${isDiff ? "wide" : ""}`, ...summaryTiles());
  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowDown: () => table.move(1),
    j: () => table.move(1),
    ArrowUp: () => table.move(-1),
    k: () => table.move(-1),
    PageDown: () => table.move(table.pageRows),
    PageUp: () => table.move(-table.pageRows),
    Home: () => table.move(-Infinity),
    End: () => table.move(Infinity),
    Enter: () => table.open(),
  };
  table.columns.forEach((_, i) => (keys[i + 1] = () => table.sortBy(i)));
  const element = make(
    "main",
    "overview",
    make("section", "band", tiles, makeChart()),
    table.element,
  );
  return {element, title: "", keys, shown: () => table.move(0)};
}

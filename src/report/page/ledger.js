// What became of each input of the merge that made a profile.

/**
 * @typedef {{path: string, status: string, weight: number, bytes: number, format?: string, version?: number, reason?: string}} Input
 * @typedef {{input?: string, function?: string, message: string}} Notice
 * @typedef {{error?: string, totals: Record<string, number>, inputs: Input[], notices: Notice[]}} Ledger
 */

/** @type {(titles: string[], widths: string, rows: HTMLElement[]) => HTMLElement} */
const plainTable = (titles, widths, rows) => {
  const head = make(
    "div",
    "row head",
    ...titles.map((title) => make("span", /Weight|Bytes/.test(title) ? "number" : "", title)),
  );
  const grid = make("div", "grid wrapping", head, chunked(rows));
  grid.style.setProperty("--columns", widths);
  return grid;
};

/** @param {Input} input */
const inputRow = ({path, status, weight, bytes, format = "", version, reason = ""}) =>
  make(
    "div",
    "row",
    make("span", "", badge(status)),
    make("span", "name", path),
    make("span", "", version ? `${format} ${version}` : format),
    make("span", "number", countText(weight)),
    make("span", "number", countText(bytes)),
    make("span", "", reason),
  );

/** @param {Ledger} ledger @param {number} side */
function ledgerSection({error, totals, inputs, notices}, side) {
  const troubleFirst = [...inputs].sort(
    (a, b) => Number(a.status === "merged") - Number(b.status === "merged"),
  );
  const noticeRows = notices.map((notice) =>
    make(
      "div",
      "row",
      make("span", "name", [notice.input, notice.function].filter(Boolean).join(": ")),
      make("span", "", notice.message),
    ),
  );
  return make(
    "section",
    "",
    make("h1", "", `Inputs of ${profiles[side].path}`),
    !!error && make("p", "notice", `The merge failed: ${error}`),
    make(
      "div",
      "tiles line",
      ...["merged", "empty", "skipped", "unread"].map((status) =>
        tile(
          capital(status),
          countText(totals[status]),
          `of ${plural(totals.inputs, "input")}`,
          status !== "merged" && totals[status] ? "up" : "",
        ),
      ),
      tile(
        "Counts left out",
        countText(totals.counts_left_out),
        "",
        totals.counts_left_out ? "up" : "",
      ),
    ),
    notices.length > 0 && plainTable(["About", "Notice"], "1fr 2fr", noticeRows),
    plainTable(
      ["Status", "Input", "Format", "Weight", "Bytes", "Reason"],
      "12ch 1fr 14ch 10ch 15ch 1.3fr",
      troubleFirst.map(inputRow),
    ),
  );
}

/** @type {(Ledger | false)[]} */
const ledgers = summary.ledgers.map((text) => !!text && JSON.parse(text.replace(/^\uFEFF/, "")));

/** It says if inputs are missing from a profile, so that nobody has to look. */
function ledgerTab() {
  const missing = ledgers.reduce(
    (sum, ledger) => sum + (ledger ? ledger.totals.inputs - ledger.totals.merged : 0),
    0,
  );
  const alarm = missing > 0 && make("span", "badge skipped", `${countText(missing)} not merged`);
  return having(make("a", "", "Inputs", alarm), {href: "#inputs"});
}

/** @returns {View} */
function ledgerView() {
  const sections = ledgers.map((ledger, side) => ledger && ledgerSection(ledger, side));
  return {element: make("main", "ledger", ...sections), title: "Inputs"};
}

// Annotated disassembly, next to its control-flow graph.

/** Scrolls only the pane that the element is in. @param {Element | null} element */
function centre(element) {
  const scroller = element?.closest(".scroller");
  if (!element || !scroller) return;
  const [box, frame] = [element.getBoundingClientRect(), scroller.getBoundingClientRect()];
  scroller.scrollBy(
    element instanceof SVGElement ? box.left - frame.left - (frame.width - box.width) / 2 : 0,
    box.top - frame.top - frame.height / 2,
  );
}

/**
 * @param {Detail[]} code
 * @param {number} side
 * @param {number} total of the function
 * @returns {Pane}
 */
function codePane(code, side, total) {
  const {blocks, targets} = findBlocks(code, side);
  /** @param {number} row */
  const countOf = (row) => code[row].counts[side] ?? 0;
  const byHeat = code
    .map((_, row) => row)
    .filter(countOf)
    .sort((a, b) => countOf(b) - countOf(a));
  let marked = 0;
  /** @param {number} row */
  const showRow = (row) => {
    rows[marked].ariaSelected = "false";
    rows[(marked = row)].ariaSelected = "true";
    centre(rows[row]);
  };
  const rows = code.map(({label, name}, row) => {
    const target = targets[row];
    const [, mnemonic, operands] = /^(\S*)\s*(.*)$/s.exec(name) ?? [];
    const text = make(
      "span",
      "name",
      make("b", "", `${mnemonic} `),
      target === undefined
        ? operands
        : button(`${target > row ? "↓" : "↑"} ${operands}`, () => showRow(target), "link"),
    );
    const share = having(make("span", "number", shareText(countOf(row) / total)), {
      title: countText(countOf(row)),
    });
    return scaled(
      make(
        "div",
        "row heat",
        share,
        make("span", "number address", label),
        having(text, {title: name}),
      ),
      Math.sqrt(countOf(row) / countOf(byHeat[0] ?? 0)),
    );
  });
  for (const block of blocks.slice(1)) rows[block.first].classList.add("leader");

  const head = make(
    "div",
    "row head",
    make("span", "number", "Share"),
    make("span", "number", "Address"),
    make("span", "", sideTitle(side, "instructions")),
  );
  const listing = make(
    "div",
    "grid code",
    head,
    having(make("div", "scroller", chunked(rows)), {tabindex: 0}),
  );
  listing.style.setProperty(
    "--columns",
    `10ch ${Math.max(code[code.length - 1].label.length, 7) + 3}ch minmax(0, 1fr)`,
  );
  const hasCode = code[0].name !== "(code not available)";
  const element = make(
    "div",
    "pane with-graph",
    listing,
    hasCode && makeGraph(code, blocks, total, showRow),
  );
  let place = -1;
  return {
    element,
    nextHot() {
      if (byHeat.length) showRow(byHeat[++place % byHeat.length]);
      if (!place) centre(element.querySelector(".hottest"));
    },
  };
}

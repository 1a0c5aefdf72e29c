// Annotated disassembly, next to its control-flow graph.

/** An operand such as "4011c0 <f(int)>" links to that function. @param {string} operands */
function withCallee(operands) {
  const [, address, name] = /^(\w+ )<(.*)>$/s.exec(operands) ?? [];
  return name ? [address, functionLink(name)] : [operands];
}

/**
 * @param {Detail[]} code
 * @param {number} side
 * @param {number} total of the function
 * @returns {Pane}
 */
function codePane(code, side, total) {
  const {blocks, targets} = findBlocks(code, side);
  const counts = code.map((row) => row.counts[side] ?? 0);
  const most = counts.reduce((a, b) => Math.max(a, b));
  /** @type {HTMLElement[]} */
  const rows = code.map(({label, name}, row) => {
    const target = targets[row];
    const [, mnemonic, operands] = /^(\S*)\s*(.*)$/s.exec(name) ?? [];
    const text = make(
      "span",
      "name",
      make("b", "", `${mnemonic} `),
      ...(target === undefined
        ? withCallee(operands)
        : [
            button(
              `${code[target].label} ${target > row ? "↓" : "↑"}`,
              () => spotlight.show(target),
              "link",
            ),
          ]),
    );
    const share = having(make("span", "number", shareText(counts[row] / total)), {
      title: countText(counts[row]),
    });
    return scaled(
      make(
        "div",
        "row heat",
        share,
        make("span", "number address", label),
        having(text, {title: name}),
      ),
      Math.sqrt(counts[row] / most),
    );
  });
  const spotlight = new Spotlight(rows, counts);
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
    hasCode && makeGraph(code, blocks, total, spotlight),
  );
  return {element, spotlight, startsHot: true};
}

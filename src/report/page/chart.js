// Where the counts lie: a treemap of the hottest functions. In a comparison, colour is the change.

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/**
 * Fills a box with strips, each as long as makes its cells the most square.
 * @param {number[]} weights falling
 * @param {Box} space
 */
function squarify(weights, {x, y, width, height}) {
  /** @type {Box[]} */
  const boxes = [];
  const scale = (width * height) / weights.reduce((sum, weight) => sum + weight, 0);
  for (let first = 0, end; first < weights.length; first = end) {
    const length = Math.min(width, height);
    let sum = 0;
    end = first;
    for (let best = Infinity; end < weights.length; sum += weights[end++]) {
      const square = (((sum + weights[end]) * scale) / length) ** 2;
      const worst = Math.max((weights[first] * scale) / square, square / (weights[end] * scale));
      if (worst > best) break;
      best = worst;
    }
    const thickness = (sum * scale) / length;
    const isColumn = width >= height;
    let along = 0;
    for (const weight of weights.slice(first, end)) {
      const size = (weight / sum) * length;
      boxes.push(
        isColumn
          ? {x, y: y + along, width: thickness, height: size}
          : {x: x + along, y, width: size, height: thickness},
      );
      along += size;
    }
    if (isColumn) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
  return boxes;
}

/** The mean of its shares, so that all add up to 1. @param {number} id */
const areaOf = (id) => (isDiff ? (shareOf(0, id) + shareOf(1, id)) / 2 : shareOf(0, id));

/** Functions with counts, by falling area. */
const hottest = functions.names
  .map((_, id) => id)
  .filter(areaOf)
  .sort((a, b) => areaOf(b) - areaOf(a));

/**
 * Without its file, parameters and template arguments.
 * @param {string} name
 * @param {number} parts how many to keep of those between "::"
 */
function shortName(name, parts) {
  let short = name.slice(name.indexOf(";") + 1, 400).replace("(anonymous namespace)::", "");
  for (let longer = ""; longer !== short;)
    [longer, short] = [short, short.replace(/<[^<>]*>/g, "")];
  return (
    short
      .replace(/(?<=.)\(.*/, "")
      .split("::")
      .slice(-parts)
      .join("::") || name
  );
}

/** @param {number} id @param {Box} box */
function chartCell(id, {width}) {
  const isWide = width > 115;
  const shares = SIDES.map((side) => shareText(shareOf(side, id)) || "0%").join(" → ");
  const cell = make(
    "a",
    "cell",
    make("b", "", shortName(functions.names[id], isWide ? 2 : 1)),
    make("span", "", isWide || !isDiff ? shares : changeText(changeOf(id))),
  );
  having(cell, {title: `${functions.names[id]}\n${shares}`, href: linkTo(id), tabindex: -1});
  if (!isDiff) return scaled(cell, 0.15 + 0.85 * Math.sqrt(areaOf(id) / areaOf(hottest[0])));
  cell.classList.add(direction(changeOf(id)));
  return scaled(cell, Math.abs(changeOf(id)) / weightOf(id));
}

/** @type {(cell: HTMLElement, box: Box) => HTMLElement} */
const placed = (cell, {x, y, width, height}) => {
  cell.classList.toggle("tiny", width < 46 || height < 22);
  cell.classList.toggle("low", height < 40);
  Object.assign(cell.style, {
    left: `${x}px`,
    top: `${y}px`,
    width: `${width}px`,
    height: `${height}px`,
  });
  return cell;
};

/** @param {HTMLElement} chart */
function drawTreemap(chart) {
  const MAX_CELLS = 400;
  const LEAST_AREA = 60;
  const {clientWidth: width, clientHeight: height} = chart;
  const shown = hottest
    .slice(0, MAX_CELLS)
    .filter((id) => areaOf(id) * width * height >= LEAST_AREA);
  const others = hottest.slice(shown.length);
  const rest = others.reduce((sum, id) => sum + areaOf(id), 0);
  const edge = width * (1 - rest / shown.reduce((sum, id) => sum + areaOf(id), rest));
  const boxes = squarify(shown.map(areaOf), {x: 0, y: 0, width: edge, height});
  chart.replaceChildren(...shown.map((id, i) => placed(chartCell(id, boxes[i]), boxes[i])));
  if (!others.length) return;
  const title = plural(others.length, "other");
  const cell = make("div", "cell rest", make("b", "", title), make("span", "", shareText(rest)));
  chart.append(placed(having(cell, {title}), {x: edge, y: 0, width: width - edge, height}));
}

function makeChart() {
  const chart = make("div", "treemap");
  new ResizeObserver(() => chart.clientWidth && drawTreemap(chart)).observe(chart);
  const legend = isDiff
    ? make("span", "legend", "colder", make("i", "diverging"), "hotter")
    : make("span", "legend", "Area is share of the total");
  return make("figure", "", make("figcaption", "", "Where the counts lie", legend), chart);
}

/** How many functions it takes to reach a share. @param {number} share */
function functionsHolding(share) {
  let count = 0;
  for (let sum = 0; sum < share - 1e-12 && count < hottest.length;) sum += areaOf(hottest[count++]);
  return count;
}

// A control-flow graph in layers. An edge that spans layers has a waypoint in each, so that it goes
// around the blocks there.

const NODE = {width: 92, height: 34, gap: 14, step: 60, waypoint: 2};
const MAX_NODES = 120;

/**
 * @typedef {{block: number, layer: number, x: number, width: number, above: Spot[], below: Spot[]}} Spot
 * @typedef {{from: number, to: number, loops: boolean, path: Spot[]}} Edge
 */

/**
 * A search from the entry finds the edges that close loops. The others go down a layer or more.
 * @param {Block[]} blocks
 * @param {Set<number>} shown
 */
function assignLayers(blocks, shown) {
  /** @type {Edge[]} */
  const edges = [];
  /** @type {Map<number, boolean>} */
  const isOpen = new Map();
  /** @type {number[]} */
  const finished = [];
  /** @param {number} from */
  const visit = (from) => {
    isOpen.set(from, true);
    for (const to of blocks[from].successors.filter((block) => shown.has(block))) {
      edges.push({from, to, loops: isOpen.get(to) ?? false, path: []});
      if (!isOpen.has(to)) visit(to);
    }
    isOpen.set(from, false);
    finished.push(from);
  };
  for (const block of shown) if (!isOpen.has(block)) visit(block);
  const layerOf = blocks.map(() => 0);
  for (const block of finished.reverse())
    for (const {from, to, loops} of edges)
      if (from === block && !loops) layerOf[to] = Math.max(layerOf[to], layerOf[from] + 1);
  // A block that only a computed jump leads to sits just above where it goes.
  for (const block of finished.filter(
    (from) => from && !edges.some(({to, loops}) => to === from && !loops),
  )) {
    const below = edges
      .filter(({from, loops}) => from === block && !loops)
      .map(({to}) => layerOf[to]);
    if (below.length) layerOf[block] = Math.min(...below) - 1;
  }
  return {edges, layerOf};
}

/** Moves each spot towards its neighbours, as far as the others of its layer allow. @param {Spot[][]} layers */
function arrange(layers) {
  for (let sweep = 0; sweep < 9; sweep++) {
    for (const layer of sweep % 2 ? [...layers].reverse() : layers) {
      for (const spot of layer) {
        const near =
          sweep > 4 ? [...spot.above, ...spot.below] : sweep % 2 ? spot.below : spot.above;
        if (near.length) spot.x = near.reduce((sum, other) => sum + other.x, 0) / near.length;
      }
      layer.sort((a, b) => a.x - b.x);
      /** @param {number} i */
      const apart = (i) => (layer[i - 1].width + layer[i].width) / 2 + NODE.gap;
      const [right, left] = [layer.map((spot) => spot.x), layer.map((spot) => spot.x)];
      for (let i = 1; i < layer.length; i++) right[i] = Math.max(right[i], right[i - 1] + apart(i));
      for (let i = layer.length - 1; i > 0; i--)
        left[i - 1] = Math.min(left[i - 1], left[i] - apart(i));
      layer.forEach((spot, i) => (spot.x = (left[i] + right[i]) / 2));
    }
  }
}

/** @param {Block[]} blocks @param {Set<number>} shown */
function layOut(blocks, shown) {
  const {edges, layerOf} = assignLayers(blocks, shown);
  /** @type {Spot[][]} */
  const layers = Array.from(
    {length: Math.max(...[...shown].map((block) => layerOf[block])) + 1},
    () => [],
  );
  /** @type {(block: number, layer: number) => Spot} */
  const addSpot = (block, layer) => {
    const spot = {
      block,
      layer,
      x: 0,
      width: block < 0 ? NODE.waypoint : NODE.width,
      above: [],
      below: [],
    };
    layers[layer].push(spot);
    return spot;
  };
  /** @type {Spot[]} */
  const spots = [];
  for (const block of shown) spots[block] = addSpot(block, layerOf[block]);
  for (const edge of edges) {
    const [top, bottom] = edge.loops
      ? [spots[edge.to], spots[edge.from]]
      : [spots[edge.from], spots[edge.to]];
    edge.path = [top];
    for (let layer = top.layer + 1; layer <= bottom.layer; layer++) {
      const [last, next] = [
        edge.path[edge.path.length - 1],
        layer < bottom.layer ? addSpot(-1, layer) : bottom,
      ];
      last.below.push(next);
      next.above.push(last);
      edge.path.push(next);
    }
  }
  arrange(layers);
  return {edges, spots: layers.flat(), depth: layers.length};
}

/** Drawn from the top, whichever way it points. @param {Edge} edge */
function edgePath({path, loops}) {
  const [top] = path;
  const y = top.layer * NODE.step;
  if (path.length === 1)
    return `M${top.x + NODE.width / 2} ${y + 8}c16 -8 16 ${NODE.height - 8} 0 ${NODE.height - 16}`;
  /** Edges leave a block on the side that they head for. @type {(spot: Spot, other: Spot) => number} */
  const port = (spot, other) =>
    spot.block < 0
      ? spot.x
      : spot.x + Math.max(Math.min((other.x - spot.x) / 4, 28), -28) + (loops ? 10 : 0);
  let steps = `M${port(top, path[1])} ${y + NODE.height}`;
  for (let i = 1; i < path.length; i++) {
    const [from, to, end] = [
      port(path[i - 1], path[i]),
      port(path[i], path[i - 1]),
      path[i].layer * NODE.step,
    ];
    const bend = end - (NODE.step - NODE.height) / 2;
    steps += `C${from} ${bend} ${to} ${bend} ${to} ${end}${path[i].block < 0 ? `v${NODE.height}` : ""}`;
  }
  return steps;
}

/**
 * @param {Detail[]} code
 * @param {Block[]} blocks
 * @param {number} total
 * @param {Spotlight} spotlight
 */
function makeGraph(code, blocks, total, spotlight) {
  const byHeat = blocks.map((_, i) => i).sort((a, b) => blocks[b].count - blocks[a].count);
  // Padding has no samples, and nothing leads to it.
  const reached = new Set([0, ...blocks.flatMap((block) => block.successors)]);
  const real = byHeat.filter(
    (i) =>
      reached.has(i) ||
      blocks[i].count ||
      !/^(nop|xchg|cs|data16|int3)/.test(code[blocks[i].first].name),
  );
  const {edges, spots, depth} = layOut(
    blocks,
    new Set(real.slice(0, MAX_NODES).sort((a, b) => a - b)),
  );
  const left = spots.reduce((x, spot) => Math.min(x, spot.x - spot.width / 2), Infinity) - 20;
  const width =
    spots.reduce((x, spot) => Math.max(x, spot.x + spot.width / 2), -Infinity) + 20 - left;
  const height = (depth - 1) * NODE.step + NODE.height + 24;
  const arrow = shape(
    "marker",
    {
      id: "arrow",
      viewBox: "0 0 8 8",
      refX: 7,
      refY: 4,
      markerWidth: 7,
      markerHeight: 7,
      markerUnits: "userSpaceOnUse",
      orient: "auto-start-reverse",
    },
    shape("path", {d: "M0 0L8 4L0 8z"}),
  );
  const picture = shape(
    "svg",
    {
      viewBox: `${left} -12 ${width} ${height}`,
      width,
      role: "img",
      "aria-label": "Control-flow graph",
    },
    arrow,
  );
  picture.style.minWidth = `${width * 0.6}px`;
  for (const edge of edges)
    picture.append(
      shape("path", {
        class: edge.loops ? "edge loop" : "edge",
        d: edgePath(edge),
        [edge.loops ? "marker-start" : "marker-end"]: "url(#arrow)",
      }),
    );
  /** @type {Map<SVGElement, Block>} */
  const nodes = new Map();
  spotlight.follow = (row) => {
    for (const [node, {first, end}] of nodes)
      if (node.classList.toggle("marked", first <= row && row < end) && !node.matches(":hover"))
        centre(node);
  };
  for (const spot of spots.filter(({block}) => block >= 0)) {
    const {first, end, count} = blocks[spot.block];
    const node = shape(
      "g",
      {
        class: "node",
        transform: `translate(${spot.x} ${spot.layer * NODE.step})`,
      },
      shape(
        "title",
        {},
        code
          .slice(first, end)
          .map((row) => row.name)
          .join("\n"),
      ),
      shape("rect", {x: -NODE.width / 2, width: NODE.width, height: NODE.height, rx: 5}),
      shape("text", {y: count ? 14 : 21}, code[first].label.slice(-10)),
      shape("text", {y: 27, class: "share"}, shareText(count / total)),
    );
    node.addEventListener("click", () => spotlight.show(first));
    nodes.set(node, blocks[spot.block]);
    picture.append(scaled(node, Math.sqrt(count / blocks[byHeat[0]].count)));
  }
  const title =
    real.length > MAX_NODES
      ? `Control flow: the ${MAX_NODES} hottest of ${countText(real.length)} blocks`
      : `Control flow: ${plural(real.length, "block")}`;
  return make(
    "div",
    "grid graph",
    make("div", "row head", make("span", "", title)),
    make("div", "scroller", picture),
  );
}

import { svg } from "./elements.js";
import { sum } from "./formats.js";

const box = { width: 186, height: 38, gap: 14, drop: 28, characters: 27 };

/**
 * Wraps a label into at most two lines.
 * @param {string} label
 */
function wrapped(label) {
  if (label.length <= box.characters) return [label];
  const space = label.lastIndexOf(" ", box.characters);
  const cut = space > 0 ? space : box.characters;
  const rest = label.slice(cut).trim();
  return [label.slice(0, cut), rest.length > box.characters ? `${rest.slice(0, box.characters - 1)}…` : rest];
}

/**
 * Puts each node in the row below all the nodes that feed it, in the nearest free column. An edge that spans several
 * rows reserves its column in them.
 * @param {NodeView[]} nodes
 */
function layOut(nodes) {
  /** @type {{row: number, column: number}[]} */
  const places = [];
  const taken = new Set();
  for (const node of nodes) {
    const feeders = node.from.flatMap((index) => places[index] ?? []);
    const row = Math.max(-1, ...feeders.map((place) => place.row)) + 1;
    let column = feeders.length === 0 ? 0 : Math.min(...feeders.map((place) => place.column));
    while (taken.has(`${row} ${column}`) || (row === 0 && places.some((place) => place.column === column))) column++;
    for (const feeder of feeders) {
      for (let between = feeder.row + 1; between < row; between++) taken.add(`${between} ${feeder.column}`);
    }
    taken.add(`${row} ${column}`);
    places.push({ row, column });
  }
  return places.map(({ row, column }) => ({
    x: 1 + column * (box.width + box.gap) + box.width / 2,
    y: 1 + row * (box.height + box.drop),
  }));
}

/**
 * Whether the graph needs the whole width of the page.
 * @param {NodeView[]} nodes
 */
export function isWide(nodes) {
  return layOut(nodes).some(({ x }) => x > 3 * box.width);
}

/**
 * @param {NodeView[]} nodes
 * @param {number} to
 * @param {number} from
 * @param {WorkReport} report
 * @returns {number}
 */
function sent(nodes, to, from, report) {
  if (nodes[to]?.kind !== "repartition") {
    return sum((report.edges[to] ?? []).filter((_, input) => nodes[to]?.from[input] === from));
  }
  // Records that cross a repartition topic are counted on the edge that leaves it.
  const reader = nodes.findIndex((node) => node.from.includes(to));
  return reader < 0 ? 0 : sent(nodes, reader, to, report);
}

/**
 * @param {NodeView[]} nodes
 * @param {Measure} measure
 * @param {number} room The width that is available.
 */
export function topologyGraph(nodes, measure, room) {
  const places = layOut(nodes);
  const width = Math.max(...places.map(({ x }) => x)) + box.width / 2 + 1;
  const height = Math.max(...places.map(({ y }) => y)) + box.height + 1;
  const scale = Math.max(0.75, Math.min(1, room / width));
  const size = { width: width * scale, height: height * scale, viewBox: `0 0 ${width} ${height}` };
  const graph = svg("svg", { ...size, role: "img", "aria-label": "The topology" });
  const above = [];
  for (const [index, { x, y }] of places.entries()) {
    const node = /** @type {NodeView} */ (nodes[index]);
    const feeders = [...new Set(node.from)];
    for (const from of feeders) {
      const start = places[from] ?? { x, y };
      const rate = measure((report) => sent(nodes, index, from, report));
      const [top, bend] = [y - box.drop, y - box.drop / 2];
      const d = `M${start.x},${start.y + box.height} V${top} C${start.x},${bend} ${x},${bend - 6} ${x},${y}`;
      graph.append(svg("path", { class: rate.value > 0 ? "edge flowing" : "edge", d }));
      const beside = feeders.length > 1 ? { x: start.x + 7, y: top + 12 } : { x: x + 7, y: y - 9 };
      above.push(svg("text", { class: "rate", ...beside }, rate.text));
    }
    const lines = wrapped(node.label);
    above.push(
      svg(
        "g",
        { class: `node ${node.kind}` },
        svg("title", {}, `${index} ${node.label}`),
        svg("rect", { x: x - box.width / 2, y, width: box.width, height: box.height, rx: 7 }),
        ...lines.map((line, row) => svg("text", { x, y: y + 30 - 7 * lines.length + 14 * row }, line)),
      ),
    );
  }
  graph.append(...above);
  return graph;
}

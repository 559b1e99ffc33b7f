// SPDX-License-Identifier: GPL-2.0-or-later
// Lays a directed graph out in layers, after Sugiyama: rank, order, place.

const LAYER_GAP = 44;
const BOX_GAP = 26;
const BEND_WIDTH = 0;
const SWEEPS = 6;

/**
 * @typedef {object} Vertex a box, or a bend of an edge that passes a layer
 * @property {number} width
 * @property {number} height
 * @property {number} x of the middle
 * @property {number} y of the top
 * @property {number} layer
 * @property {{ to: Vertex, weight: number }[]} above
 * @property {{ to: Vertex, weight: number }[]} below
 *
 * @typedef {{ from: number, to: number, weight: number }} Edge
 * @typedef {{ path: Vertex[], reversed: boolean }} Route from top to bottom; a loop on one box has only that
 */

/**
 * Reverse postorder. An edge that runs against it closes a cycle.
 * @param {number} nrBoxes
 * @param {Edge[]} edges
 */
function topologicalOrder(nrBoxes, edges) {
	/** @type {number[][]} */
	const successors = Array.from({ length: nrBoxes }, () => []);
	const seen = new Set();
	const order = [];

	for (const edge of [...edges].sort((a, b) => a.weight - b.weight))
		successors[edge.from].push(edge.to);
	for (let root = 0; root < nrBoxes; root++) {
		for (const path = seen.has(root) ? [] : [root]; path.length;) {
			const box = path[path.length - 1];
			const next = successors[box].pop();

			seen.add(box);
			if (next === undefined)
				order.push(Number(path.pop()));
			else if (!seen.has(next))
				path.push(next);
		}
	}
	return order.reverse();
}

/**
 * Puts each box below all that lead to it, and threads each edge through the layers between.
 * @param {Vertex[]} boxes
 * @param {Edge[]} edges
 * @returns {Route[]}
 */
function rank(boxes, edges) {
	/** @type {number[]} */
	const position = [];

	topologicalOrder(boxes.length, edges).forEach((box, i) => {
		position[box] = i;
	});

	const downward = edges.map(({ from, to, weight }) => position[from] > position[to] ?
		{ top: to, bottom: from, weight, reversed: true } : { top: from, bottom: to, weight, reversed: false });

	for (const { top, bottom } of [...downward].sort((a, b) => position[a.top] - position[b.top])) {
		if (top !== bottom)
			boxes[bottom].layer = Math.max(boxes[bottom].layer, boxes[top].layer + 1);
	}
	return downward.map(({ top, bottom, weight, reversed }) => {
		const path = [boxes[top]];

		for (let layer = boxes[top].layer + 1; layer <= boxes[bottom].layer; layer++) {
			const last = path[path.length - 1];
			const next = layer < boxes[bottom].layer ? newVertex(BEND_WIDTH, 0, layer) : boxes[bottom];
			// Long edges should run straight, but not push the boxes of the hot path aside.
			const pull = !last.height && !next.height ? 4 : (reversed ? 0.1 : 1) * weight;

			last.below.push({ to: next, weight: pull });
			next.above.push({ to: last, weight: pull });
			path.push(next);
		}
		return { path, reversed };
	});
}

/**
 * @param {number} width
 * @param {number} height
 * @param {number} layer
 * @returns {Vertex}
 */
function newVertex(width, height, layer) {
	return { width, height, layer, x: 0, y: 0, above: [], below: [] };
}

/**
 * Moves a layer's vertices as near to their neighbours as they can be without overlap: weighted isotonic
 * regression, by pooling adjacent violators.
 * @param {Vertex[]} layer
 * @param {(vertex: Vertex) => Vertex['above']} linksOf
 * @param {boolean} reorder
 */
function place(layer, linksOf, reorder) {
	const wishes = layer.map(vertex => {
		const links = linksOf(vertex);
		const weight = links.reduce((sum, link) => sum + link.weight, 0);
		const x = weight ? links.reduce((sum, link) => sum + link.weight * link.to.x, 0) / weight : vertex.x;

		return { vertex, x, weight: weight || 0.01, offset: 0 };
	});
	/** @type {{ members: typeof wishes, weight: number, moment: number }[]} */
	const pools = [];
	let end = 0;

	if (reorder)
		wishes.sort((a, b) => a.x - b.x);
	for (const wish of wishes) {
		const room = wish.vertex.width + (wish.vertex.height ? BOX_GAP : BOX_GAP / 2);

		wish.offset = end + room / 2;
		end += room;

		let pool = { members: [wish], weight: wish.weight, moment: wish.weight * (wish.x - wish.offset) };

		for (let last; (last = pools.at(-1)) && last.moment / last.weight > pool.moment / pool.weight; pools.pop())
			pool = { members: last.members.concat(pool.members), weight: last.weight + pool.weight, moment: last.moment + pool.moment };
		pools.push(pool);
	}
	layer.length = 0;
	for (const { members, weight, moment } of pools) {
		for (const { vertex, offset } of members) {
			vertex.x = moment / weight + offset;
			layer.push(vertex);
		}
	}
}

/**
 * @param {{ width: number, height: number }[]} sizes the entry first
 * @param {Edge[]} edges
 */
export function layOutGraph(sizes, edges) {
	const boxes = sizes.map(({ width, height }) => newVertex(width, height, 0));
	const routes = rank(boxes, edges);
	const vertices = [...boxes, ...routes.flatMap(route => route.path.slice(1, -1))];
	/** @type {Vertex[][]} */
	const layers = [];

	for (const vertex of vertices)
		(layers[vertex.layer] ??= []).push(vertex);
	for (let sweep = 0; sweep < SWEEPS; sweep++) {
		layers.forEach(layer => place(layer, vertex => vertex.above, true));
		layers.toReversed().forEach(layer => place(layer, vertex => vertex.below, true));
	}
	for (let sweep = 0; sweep < SWEEPS; sweep++)
		layers.forEach(layer => place(layer, vertex => [...vertex.above, ...vertex.below], false));

	const left = vertices.reduce((least, vertex) => Math.min(least, vertex.x - vertex.width / 2), Infinity) - BOX_GAP;
	const bottoms = [];
	let width = 0, height = BOX_GAP;

	for (const layer of layers) {
		for (const vertex of layer) {
			vertex.x -= left;
			vertex.y = height;
			width = Math.max(width, vertex.x + vertex.width / 2 + 3 * BOX_GAP);
		}
		height += layer.reduce((most, vertex) => Math.max(most, vertex.height), 0);
		bottoms.push(height);
		height += LAYER_GAP;
	}
	return { boxes, routes, bottoms, width, height };
}

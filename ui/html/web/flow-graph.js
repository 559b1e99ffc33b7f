// SPDX-License-Identifier: GPL-2.0-or-later
// A function's control-flow graph, as far as it was seen to run.
import { button, html, indexAt, onKeys, shade, svg } from './dom.js';
import { formatScaled, largest } from './format.js';
import { layOutGraph } from './graph-layout.js';
import { plainText } from './listing.js';

const MOST_BLOCKS = 150;
const MOST_LISTED = 7;
const LONGEST_LINE = 44;
const CHARACTER_WIDTH = 6.7;
const LINE_HEIGHT = 14;

/** @typedef {import('./graph-layout.js').Vertex} Vertex */

/**
 * @param {Listing} listing
 * @param {FlowNode} node
 */
function linesOf(listing, node) {
	const code = listing.lines.slice(node.first, node.last + 1).map(line => plainText(line.code));

	if (code.length > MOST_LISTED)
		code.splice(3, code.length - 6, `⋯ ${code.length - 6} more`);
	return [`${listing.lines[node.first].label.trim()} ${node.text}`,
		...code.map(line => line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE - 1)}…` : line)];
}

/**
 * Edges leave and reach a box side by side, in the order of their other ends.
 * @param {Vertex} vertex
 * @param {'above' | 'below'} side
 * @param {Vertex} other
 * @param {boolean} reversed
 */
function portOf(vertex, side, other, reversed) {
	const ends = vertex[side].map(link => link.to).sort((a, b) => a.x - b.x);
	const port = reversed ? ends.lastIndexOf(other) : ends.indexOf(other);

	return vertex.x + vertex.width * 0.7 * ((port + 0.5) / ends.length - 0.5);
}

/**
 * @param {import('./graph-layout.js').Route} route
 * @param {number[]} bottoms of the layers
 */
function shapeOf({ path, reversed }, bottoms) {
	const [first] = path;
	const shape = { d: '', x: 0, y: 0 };

	if (path.length === 1) {
		const x = first.x + first.width / 2;

		return { d: `M${x} ${first.y + first.height - 8}c22 0 22 ${16 - first.height} 0 ${16 - first.height}`,
			x: x + 14, y: first.y + first.height / 2 };
	}
	for (let i = 1; i < path.length; i++) {
		const top = path[i - 1], bottom = path[i];
		const from = portOf(top, 'below', bottom, reversed), to = portOf(bottom, 'above', top, reversed);
		const middle = (bottoms[top.layer] + bottom.y) / 2;

		if (i === 1)
			shape.d = `M${from} ${top.y + top.height}`;
		if (top.y + top.height < bottoms[top.layer])
			shape.d += `V${bottoms[top.layer]}`;
		shape.d += `C${from} ${middle} ${to} ${middle} ${to} ${bottom.y}`;
		if (reversed || i === 1)
			Object.assign(shape, { x: (from + to) / 2, y: middle });
	}
	return shape;
}

export class FlowGraph {
	/**
	 * @param {Listing} listing
	 * @param {(line: number) => void} onMove
	 */
	constructor(listing, onMove) {
		const hottest = new Set([...listing.nodes].sort((a, b) => b.cost - a.cost).slice(0, MOST_BLOCKS));

		this.nodes = listing.nodes.filter(node => hottest.has(node));
		this.cursor = -1;
		this.scale = 1;
		this.picture = this.draw(listing);
		this.scroller = html('div', { class: 'graph-scroller', tabindex: 0, role: 'application', 'aria-label': 'Control-flow graph' },
			this.picture);
		this.element = html('section', 'graph panel',
			html('div', 'toolbar', html('h2', '', 'Control flow'),
				html('span', 'count faint', hottest.size < listing.nodes.length ?
					`the ${hottest.size} hottest of ${listing.nodes.length} blocks` : ''),
				button('−', () => this.zoom(this.scale / 1.25)), button('+', () => this.zoom(this.scale * 1.25)),
				button('Fit', () => this.zoom(Math.min(1, this.scroller.clientWidth / this.picture.viewBox.baseVal.width)))),
			this.scroller,
			html('div', 'status faint', 'Solid: taken. Dashed: not taken. Dotted: over a call. Numbers: how often it was seen.'));

		/** @type {(index: number) => void} */
		const move = index => this.nodes[index] && onMove(this.nodes[index].last);

		this.picture.addEventListener('click', event => move(indexAt(event)));
		onKeys(this.scroller, {
			j: () => move(this.cursor + 1),
			k: () => move(this.cursor - 1),
			'+': () => this.zoom(this.scale * 1.25),
			'-': () => this.zoom(this.scale / 1.25),
		});
		this.zoom(1);
		new ResizeObserver(() => this.reveal('center')).observe(this.scroller);
	}

	/** @param {Listing} listing */
	draw(listing) {
		const indexes = listing.nodes.map(node => this.nodes.indexOf(node));
		const arcs = listing.arcs.filter(arc => indexes[arc.from] >= 0 && indexes[arc.to] >= 0);
		const busiest = largest(arcs.map(arc => arc.count)) || 1;
		const highest = largest(this.nodes.map(node => node.cost));
		const texts = this.nodes.map(node => linesOf(listing, node));
		const { boxes, routes, bottoms, width, height } = layOutGraph(
			texts.map(lines => ({
				width: largest(lines.map(line => line.length)) * CHARACTER_WIDTH + 16,
				height: lines.length * LINE_HEIGHT + 12,
			})),
			arcs.map(arc => ({ from: indexes[arc.from], to: indexes[arc.to], weight: 1 + 8 * arc.count / busiest })));
		const shapes = routes.map(route => shapeOf(route, bottoms));

		return svg('svg', { viewBox: `0 0 ${width} ${height}` },
			svg('marker', { id: 'tip', viewBox: '0 0 8 8', refX: 7, refY: 4, markerWidth: 9, markerHeight: 9,
				markerUnits: 'userSpaceOnUse', orient: 'auto-start-reverse' }, svg('path', { d: 'M0 0L8 4L0 8z' })),
			...arcs.map((arc, i) => svg('path', {
				class: `arc ${arc.kind} ${routes[i].reversed || arc.from === arc.to ? 'backward' : ''}`,
				d: shapes[i].d,
				'stroke-width': 1 + 2.5 * arc.count / busiest,
				[routes[i].reversed ? 'marker-start' : 'marker-end']: 'url(#tip)',
			})),
			...arcs.map((arc, i) => svg('text', { class: 'passes', x: shapes[i].x + 5, y: shapes[i].y + 3 }, formatScaled(arc.count))),
			...boxes.map((box, i) => {
				const block = svg('g', { class: 'block', 'data-index': i, transform: `translate(${box.x - box.width / 2} ${box.y})` },
					svg('rect', { width: box.width, height: box.height, rx: 4 }),
					...texts[i].map((line, row) => svg('text', { x: 8, y: (row + 1) * LINE_HEIGHT + (row ? 4 : 1) }, line)));

				shade(block, this.nodes[i].cost, highest);
				return block;
			}));
	}

	/** @param {number} scale */
	zoom(scale) {
		this.scale = scale;
		this.picture.style.width = `${this.picture.viewBox.baseVal.width * scale}px`;
		this.reveal('center');
	}

	/** @param {ScrollLogicalPosition} position */
	reveal(position) {
		this.picture.querySelector('.selected')?.scrollIntoView({ block: position, inline: position });
	}

	/** @param {number} line */
	show(line) {
		this.cursor = this.nodes.findIndex(node => node.first <= line && line <= node.last);
		this.picture.querySelector('.selected')?.classList.remove('selected');
		this.picture.querySelector(`[data-index="${this.cursor}"]`)?.classList.add('selected');
		this.reveal('nearest');
	}
}

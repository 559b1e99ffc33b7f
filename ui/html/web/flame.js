// SPDX-License-Identifier: GPL-2.0-or-later
// A flame graph, root at the top, that zooms and searches. With a baseline it is coloured by the change.
import { childrenOf, totalsOf } from './call-tree.js';
import { button, html, indexAt, matcherOf, onKeys, searchBox, setChildren } from './dom.js';
import { formatShare, formatWeight } from './format.js';
import { amend, indexParameter, linkTo, navigate, textParameter } from './route.js';

const FRAME_HEIGHT = 18;
const NARROWEST_FRAME = 1.5;
const NARROWEST_LABEL = 24;
const HUES = [32, 205, 140, 275, 55, 175, 330, 95];

/** @typedef {{ node: number, depth: number, left: number, width: number }} Box in parts of the whole width */

/**
 * The busiest binary gets the first.
 * @param {CallTree} tree
 */
function huesOf({ binaries, frames, selves }) {
	const weights = new Map(binaries.map(binary => [binary, 0]));

	frames.forEach((frame, node) => weights.set(binaries[frame], Number(weights.get(binaries[frame])) + selves[node]));
	return new Map([...weights].sort((a, b) => b[1] - a[1]).map(([binary], i) => [binary, HUES[i % HUES.length]]));
}

export class FlameGraph {
	/** @param {CallTree} tree */
	constructor(tree) {
		this.tree = tree;
		this.selves = tree.selves;
		this.totals = totalsOf(tree, tree.selves);
		this.children = childrenOf(tree, this.totals);
		this.change = tree.baseline && { before: totalsOf(tree, tree.baseline), after: this.totals };
		/** @type {boolean[] | undefined} by frame */
		this.matched = undefined;
		/** @type {Box[]} */
		this.boxes = [];
		this.zoom = 0;
		this.cursor = 0;
		this.hues = huesOf(tree);

		this.canvas = html('div', 'frames');
		this.scroller = html('div', { class: 'frames-scroller', tabindex: 0, role: 'application', 'aria-label': 'Flame graph' },
			this.canvas);
		this.status = html('div', { class: 'status', 'aria-live': 'polite' });
		this.tooltip = html('div', { class: 'tooltip', hidden: '' });
		this.found = html('span', 'count faint');
		this.reset = button('Reset zoom', () => navigate({ zoom: null }));
		this.search = searchBox('Search', query => {
			amend({ find: query });
			this.update();
		});
		this.asBefore = button('Old widths', () => navigate({ old: textParameter('old') ? null : 1 }));
		this.toolbar = html('div', 'toolbar', html('h2', '', 'Flame graph'), this.found, this.reset,
			this.change && this.asBefore, this.search);
		this.element = html('section', 'flame panel', this.toolbar, this.scroller, this.status, this.tooltip);
		this.listen();
	}

	listen() {
		this.canvas.addEventListener('click', event => {
			if (indexAt(event) >= 0)
				navigate({ zoom: indexAt(event) || null });
		});
		this.canvas.addEventListener('mousemove', event => this.hover(event));
		this.canvas.addEventListener('mouseleave', () => this.tooltip.toggleAttribute('hidden', true));
		onKeys(this.scroller, {
			ArrowUp: () => this.select(this.tree.parents[this.cursor]),
			ArrowDown: () => this.select(this.children[this.cursor][0]),
			ArrowLeft: () => this.select(this.neighbour(-1)),
			ArrowRight: () => this.select(this.neighbour(1)),
			Enter: () => navigate({ zoom: this.cursor || null }),
			Escape: () => navigate({ zoom: null }),
			a: () => this.status.querySelector('a')?.click(),
		});
		new ResizeObserver(() => this.draw()).observe(this.scroller);
	}

	/** @param {number[]} selves */
	setWeights(selves) {
		this.selves = selves;
		this.totals = totalsOf(this.tree, selves);
		this.children = childrenOf(this.tree, this.totals);
	}

	/** @param {number} step */
	neighbour(step) {
		const depth = this.boxes.find(box => box.node === this.cursor)?.depth;
		const level = this.boxes.filter(box => box.depth === depth).sort((a, b) => a.left - b.left);

		return level[level.findIndex(box => box.node === this.cursor) + step]?.node;
	}

	/** @param {number | undefined} node */
	select(node) {
		const frame = this.canvas.querySelector(`[data-index="${node}"]`);

		if (node === undefined || !frame)
			return;
		this.canvas.querySelector('.selected')?.classList.remove('selected');
		frame.classList.add('selected');
		frame.scrollIntoView({ block: 'nearest' });
		this.cursor = node;
		this.drawStatus();
	}

	/** @param {number} node */
	describe(node) {
		const { names, binaries, kinds, frames, unit } = this.tree;
		const frame = frames[node];
		/** @type {(weight: number) => string} */
		const share = weight => `${formatWeight(weight, unit)} (${formatShare(weight, this.totals[0])})`;
		let figures = `total ${share(this.totals[node])}, self ${share(this.selves[node])}`;

		if (this.change) {
			const before = this.change.before[node], after = this.change.after[node];

			figures = `${formatWeight(before, unit)} → ${formatWeight(after, unit)}${
				before ? ` (${after >= before ? '+' : ''}${formatShare(after - before, before)})` : ''}`;
		}
		return [html('b', 'symbol', names[frame]),
			html('span', 'faint', `${kinds[frame] === 'inlined' ? 'inlined, ' : ''}${binaries[frame]}`),
			html('span', 'figures', figures)];
	}

	drawStatus() {
		const listing = this.tree.listings[this.tree.frames[this.cursor]];

		setChildren(this.status, [...this.describe(this.cursor),
			listing >= 0 && html('a', { href: linkTo('code', { f: listing }) }, 'Show code')]);
	}

	/** @param {MouseEvent} event */
	hover(event) {
		const { style } = this.tooltip;

		this.tooltip.hidden = indexAt(event) < 0;
		if (this.tooltip.hidden)
			return;
		this.tooltip.replaceChildren(...this.describe(indexAt(event)));
		style.left = '0';
		style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - this.tooltip.offsetWidth - 8))}px`;
		style.top = `${Math.min(event.clientY + 16, innerHeight - this.tooltip.offsetHeight - 8)}px`;
	}

	/** @param {number} pixels */
	layOut(pixels) {
		const path = [this.zoom];

		while (path[0])
			path.unshift(this.tree.parents[path[0]]);
		this.boxes = path.map((node, depth) => ({ node, depth, left: 0, width: 1 }));
		for (let i = path.length - 1; i < this.boxes.length; i++) {
			const parent = this.boxes[i];
			let { left } = parent;

			for (const node of this.children[parent.node]) {
				const width = this.totals[node] / this.totals[this.zoom];

				if (width * pixels < NARROWEST_FRAME)
					break;
				this.boxes.push({ node, depth: parent.depth + 1, left, width });
				left += width;
			}
		}
		return path.length - 1;
	}

	/**
	 * @param {HTMLElement} element
	 * @param {number} node
	 */
	colour(element, node) {
		const frame = this.tree.frames[node];

		if (this.change) {
			const before = this.change.before[node], after = this.change.after[node];

			element.classList.add(after > before ? 'slower' : 'faster');
			element.style.setProperty('--heat', (Math.abs(after - before) / Math.max(before, after, 1)).toFixed(2));
		} else {
			element.classList.add(this.tree.kinds[frame]);
			element.style.setProperty('--hue', String(this.hues.get(this.tree.binaries[frame])));
			element.style.setProperty('--tint', String(frame * 7 % 5));
		}
		if (this.matched)
			element.classList.add(this.matched[frame] ? 'matched' : 'unmatched');
	}

	draw() {
		const pixels = this.scroller.clientWidth;
		const zoomDepth = this.layOut(pixels || 1);

		this.canvas.style.height = `${(this.boxes[this.boxes.length - 1].depth + 1) * FRAME_HEIGHT}px`;
		setChildren(this.canvas, this.boxes.map(({ node, depth, left, width }) => {
			const element = html('div', { 'data-index': node },
				width * pixels >= NARROWEST_LABEL && this.tree.names[this.tree.frames[node]]);

			Object.assign(element.style, { top: `${depth * FRAME_HEIGHT}px`, left: `${100 * left}%`, width: `${100 * width}%` });
			element.classList.toggle('caller', depth < zoomDepth);
			element.classList.toggle('selected', node === this.cursor);
			this.colour(element, node);
			return element;
		}));
		this.drawStatus();
		if (zoomDepth * FRAME_HEIGHT > this.scroller.scrollTop + this.scroller.clientHeight / 2)
			this.scroller.scrollTop = (zoomDepth - 3) * FRAME_HEIGHT;
	}

	/**
	 * The weight of the stacks that hold a match.
	 * @param {boolean[]} matched
	 */
	weighMatches(matched) {
		const under = [false];
		let weight = 0;

		for (let node = 1; node < this.selves.length; node++) {
			under[node] = under[this.tree.parents[node]] || matched[this.tree.frames[node]];
			if (under[node])
				weight += this.selves[node];
		}
		return weight;
	}

	update() {
		const query = textParameter('find');
		const zoom = indexParameter('zoom', this.totals.length);

		if (this.tree.baseline) {
			this.asBefore.ariaPressed = String(Boolean(textParameter('old')));
			this.setWeights(textParameter('old') ? this.tree.baseline : this.tree.selves);
		}
		this.zoom = this.totals[zoom] ? zoom : 0;
		this.cursor = this.zoom;
		this.reset.hidden = !this.zoom;
		this.search.value = query;
		this.matched = query ? this.tree.names.map(matcherOf(query)) : undefined;
		this.found.textContent = this.matched ?
			`${formatShare(this.weighMatches(this.matched), this.totals[0])} matched` : this.tree.origin;
		this.draw();
	}
}

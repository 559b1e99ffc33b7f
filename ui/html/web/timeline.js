// SPDX-License-Identifier: GPL-2.0-or-later
// Each thread's activity over time. A span or a thread narrows the flame graph and the functions below.
import { functionTableOf } from './call-tree.js';
import { button, html, onKeys, svg } from './dom.js';
import { FlameGraph } from './flame.js';
import { formatTime, formatWeight, largest } from './format.js';
import { loadPart } from './parts.js';
import { indexParameter, navigate } from './route.js';
import { TableView } from './table.js';

const MOST_BARS = 250;
const SAMPLES_PER_BAR = 8; // with fewer, a steady thread would look ragged

/**
 * @param {Timeline} timeline
 * @param {Track} track
 * @param {number} slicesPerBar
 */
function barsOf(timeline, track, slicesPerBar) {
	const bars = new Array(Math.ceil(timeline.slices / slicesPerBar)).fill(0);

	for (const [slice, , weight] of track.pieces)
		bars[Math.floor(slice / slicesPerBar)] += weight;
	return bars;
}

/**
 * @param {Timeline} timeline
 * @returns {HTMLElement} ticks at round times
 */
function drawAxis({ slices, sliceTime }) {
	const duration = slices * sliceTime;
	const power = 10 ** Math.floor(Math.log10(duration / 2));
	const step = [1, 2, 5].map(factor => factor * power).find(size => duration / size <= 8) ?? power;
	const axis = html('div', 'axis');

	for (let time = 0; time < 0.93 * duration; time += step) {
		const tick = axis.appendChild(html('span', '', formatTime(time)));

		tick.style.left = `${100 * time / duration}%`;
	}
	return axis;
}

class Tracks {
	/**
	 * @param {Timeline} timeline
	 * @param {string} unit
	 */
	constructor(timeline, unit) {
		this.timeline = timeline;
		this.from = 0;
		this.to = timeline.slices;
		this.thread = -1;
		this.names = timeline.tracks.map((track, i) => {
			const name = button(track.name, () => navigate({ thread: i === this.thread ? null : i, zoom: null }));

			name.title = `${track.name}: ${formatWeight(track.pieces.reduce((sum, piece) => sum + piece[2], 0), unit)}`;
			return name;
		});
		this.selection = html('div', 'selection');
		this.charts = html('div', { class: 'charts', tabindex: 0, role: 'application', 'aria-label': 'Timeline' },
			drawAxis(timeline), ...this.drawCharts(), this.selection);
		this.span = html('span', 'count faint');
		this.clear = button('Select all', () => navigate({ from: null, to: null, thread: null }));
		this.element = html('section', 'timeline panel',
			html('div', 'toolbar', html('h2', '', 'Threads'), this.span, this.clear),
			html('div', 'tracks', html('div', 'track-names', ...this.names), this.charts));
		this.listen();
	}

	drawCharts() {
		const { timeline } = this;
		const [{ samples, pieces }] = timeline.tracks;
		const lifetime = Math.abs(pieces[pieces.length - 1][0] - pieces[0][0]) + 1;
		const slicesPerBar = Math.ceil(Math.min(timeline.slices / 20,
			Math.max(timeline.slices / MOST_BARS, SAMPLES_PER_BAR * lifetime / samples)));
		const charts = timeline.tracks.map(track => barsOf(timeline, track, slicesPerBar));
		const highest = largest(charts.map(largest));

		return charts.map(bars => svg('svg', { viewBox: `0 0 ${timeline.slices / slicesPerBar} 1`, preserveAspectRatio: 'none' },
			svg('path', { d: `M0 1${bars.map(weight => `V${(1 - weight / highest).toFixed(3)}h1`).join('')}V1z` })));
	}

	listen() {
		const { slices } = this.timeline;
		const step = () => Math.max(1, Math.round((this.to - this.from) / 4));
		/** @type {(event: PointerEvent) => number} */
		const sliceAt = event => {
			const { left, width } = this.charts.getBoundingClientRect();

			return Math.round(slices * Math.max(0, Math.min(1, (event.clientX - left) / width)));
		};
		let anchor = 0;

		this.charts.addEventListener('pointerdown', event => {
			anchor = sliceAt(event);
			this.charts.setPointerCapture(event.pointerId);
		});
		this.charts.addEventListener('pointermove', event => {
			if (this.charts.hasPointerCapture(event.pointerId))
				this.show(Math.min(anchor, sliceAt(event)), Math.max(anchor, sliceAt(event)));
		});
		this.charts.addEventListener('pointerup',
			event => this.choose(Math.min(anchor, sliceAt(event)), Math.max(anchor, sliceAt(event))));
		onKeys(this.charts, {
			ArrowLeft: () => this.shift(-Math.min(step(), this.from)),
			ArrowRight: () => this.shift(Math.min(step(), slices - this.to)),
			'+': () => this.choose(this.from, Math.max(this.from + 1, this.to - 2 * step())),
			'-': () => this.choose(Math.max(0, this.from - 2 * step()), Math.min(slices, this.to + 2 * step())),
			Escape: () => this.choose(0, 0),
		});
	}

	/** @param {number} slices */
	shift(slices) {
		this.choose(this.from + slices, this.to + slices);
	}

	/**
	 * @param {number} from
	 * @param {number} to the same as the other selects all
	 */
	choose(from, to) {
		this.show(this.from, this.to);
		navigate(from < to ? { from, to } : { from: null, to: null });
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 */
	show(from, to) {
		const { slices, sliceTime } = this.timeline;

		this.selection.hidden = to - from === slices;
		this.selection.style.left = `${100 * from / slices}%`;
		this.selection.style.width = `${100 * (to - from) / slices}%`;
		this.span.textContent = this.selection.hidden ? 'Drag to select a span; click a name for one thread' :
			`${formatTime(from * sliceTime)} to ${formatTime(to * sliceTime)}`;
	}

	update() {
		const { slices, tracks } = this.timeline;

		this.from = Math.max(0, indexParameter('from', slices));
		this.to = indexParameter('to', slices);
		if (this.to <= this.from)
			this.to = slices;
		this.thread = indexParameter('thread', tracks.length);
		this.names.forEach((name, i) => name.setAttribute('aria-pressed', String(i === this.thread)));
		this.show(this.from, this.to);
		this.clear.hidden = this.selection.hidden && this.thread < 0;
	}

	/** @param {CallTree} tree */
	weigh(tree) {
		const selves = tree.selves.map(() => 0);

		for (const track of this.timeline.tracks.filter((_, i) => this.thread < 0 || i === this.thread)) {
			for (const [slice, node, weight] of track.pieces) {
				if (slice >= this.from && slice < this.to)
					selves[node] += weight;
			}
		}
		return selves;
	}
}

/** @returns {Promise<View>} */
export async function timelineView() {
	/** @type {[CallTree, Timeline]} */
	const [tree, timeline] = await Promise.all([loadPart('tree'), loadPart('timeline')]);
	const tracks = new Tracks(timeline, tree.unit);
	const flame = new FlameGraph(tree);
	const functions = new TableView(functionTableOf(tree, tree.selves));

	return {
		element: html('div', 'timeline-view', tracks.element, flame.element, functions.element),
		update() {
			tracks.update();
			flame.setWeights(tracks.weigh(tree));
			flame.update();
			functions.table = functionTableOf(tree, flame.selves);
			functions.update();
		},
	};
}

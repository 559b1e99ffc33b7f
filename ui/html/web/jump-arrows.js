// SPDX-License-Identifier: GPL-2.0-or-later
// The arrows in the margin of a listing: the jumps that were seen taken, and those at the cursor.
import { svg } from './dom.js';
import { ROW_HEIGHT } from './row-list.js';

const MOST_LANES = 8;
const LANE_WIDTH = 7;

/** @typedef {{ from: number, to: number, low: number, high: number, count: number, lane: number }} Jump */

export class JumpArrows {
	/** @param {Listing} listing */
	constructor({ lines, nodes, arcs }) {
		/** @type {Map<string, Jump>} */
		const jumps = new Map();
		/** @type {(from: number, to: number, count: number) => void} */
		const add = (from, to, count) => {
			jumps.set(`${from} ${to}`, { from, to, low: Math.min(from, to), high: Math.max(from, to), count, lane: -1 });
		};

		// Without branch stacks nothing tells which were taken, so all get a lane.
		lines.forEach((line, i) => line.target !== undefined && add(i, line.target, nodes.length ? 0 : 1));
		for (const arc of arcs.filter(({ kind }) => kind === 'jump'))
			add(nodes[arc.from].last, nodes[arc.to].first, arc.count);
		this.jumps = [...jumps.values()];
		this.busiest = this.jumps.reduce((most, jump) => Math.max(most, jump.count), 0);
		this.lanes = this.assignLanes();
		this.width = (this.lanes + 2) * LANE_WIDTH;
	}

	/** The busiest jumps that fit get a lane, and among those the short ones lie innermost. */
	assignLanes() {
		/** @type {(jumps: Jump[]) => Jump[][]} */
		const pack = jumps => {
			/** @type {Jump[][]} */
			const lanes = Array.from({ length: MOST_LANES }, () => []);

			for (const jump of jumps) {
				jump.lane = lanes.findIndex(lane => lane.every(other => other.high < jump.low || other.low > jump.high));
				lanes[jump.lane]?.push(jump);
			}
			return lanes.filter(lane => lane.length);
		};
		const fitting = pack(this.jumps.filter(jump => jump.count).sort((a, b) => b.count - a.count)).flat();

		return pack(fitting.sort((a, b) => a.high - a.low - (b.high - b.low))).length;
	}

	/**
	 * @param {number} first
	 * @param {number} limit
	 * @param {number} cursor
	 */
	draw(first, limit, cursor) {
		const margin = svg('svg', { class: 'arrows', width: this.width, height: (limit - first) * ROW_HEIGHT });
		/** @type {(line: number) => number} */
		const yOf = line => (Math.max(first - 1, Math.min(line, limit)) - first + 0.5) * ROW_HEIGHT;

		margin.style.top = `${first * ROW_HEIGHT}px`;
		for (const jump of this.jumps) {
			const atCursor = jump.from === cursor || jump.to === cursor;
			const x = this.width - ((jump.lane < 0 ? this.lanes : jump.lane) + 1.6) * LANE_WIDTH;

			if (jump.high < first || jump.low >= limit || (jump.lane < 0 && !atCursor))
				continue;
			margin.append(svg('path', {
				class: `${atCursor ? 'current' : ''} ${jump.to <= jump.from ? 'backward' : ''}`,
				'stroke-width': 1 + Math.sqrt(jump.count / (this.busiest || 1)),
				d: `M${this.width} ${yOf(jump.from) + 2}H${x}V${yOf(jump.to) - 2}H${this.width - 1}m-4 -3l4 3l-4 3`,
			}));
		}
		return margin;
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
// A function's old and new assembly, lined up, with one cursor and one scale of shading.
import { addAddresses, codeHeading, loadChosenListing } from './code.js';
import { html } from './dom.js';
import { largest } from './format.js';
import { AssemblyPane } from './listing.js';
import { amend, indexParameter } from './route.js';

/**
 * Puts each block's figures beside its last instruction, in place of annotate's.
 * @param {Listing} listing
 * @param {ComparedBlock[]} blocks
 * @returns {Line[]}
 */
function withComparedFigures(listing, blocks) {
	const byAddress = new Map(blocks.map(block => [block.address, block]));

	return listing.lines.map(line => {
		const block = byAddress.get(line.address);

		return { ...line, figures: block && [['', `${block.amount.padStart(9)} ${block.each.padStart(6)} `],
			[block.change > 0 ? 'worse' : 'better', block.verdict]] };
	});
}

/**
 * One side, with an empty line wherever only the other has an instruction.
 * @param {ListingPair} pair
 * @param {number} side
 * @returns {Listing}
 */
function lineUp({ sides, rows, blocks, amounts }, side) {
	const listing = sides[side], own = rows[side], others = new Set(rows[1 - side]);
	const compared = blocks[side].length > 0;
	/** @type {Line[]} */
	const lines = Array.from({ length: largest(rows.flat()) + 1 }, () => ({ length: 0, address: '', label: '', code: '', mark: 'absent' }));

	addAddresses(listing);
	(compared ? withComparedFigures(listing, blocks[side]) : listing.lines).forEach((line, i) => {
		lines[own[i]] = {
			...line,
			target: own[line.target ?? -1],
			cost: line.cost && line.cost * amounts[side],
			mark: others.has(own[i]) || !others.size ? undefined : ['removed', 'added'][side],
		};
	});
	return {
		...listing,
		lines,
		titles: compared ? '   Amount   Each Verdict   ' : listing.titles,
		nodes: listing.nodes.map(node => ({ ...node, first: own[node.first], last: own[node.last] })),
	};
}

/** @returns {Promise<View>} */
export async function diffCodeView() {
	/** @type {ListingPair} */
	const pair = await loadChosenListing();
	/** @type {AssemblyPane[]} */
	const panes = [];
	/** @type {(row: number) => void} */
	const show = row => panes.forEach(pane => pane.showLine(row));
	/** @type {(row: number) => void} */
	const move = row => {
		amend({ row, at: null });
		show(row);
	};
	const halves = ['Old', 'New'].map((title, side) => {
		if (pair.sides[side].problem) {
			return html('section', 'panel', html('div', 'toolbar', html('h2', '', title)),
				html('p', 'problem', pair.sides[side].problem));
		}
		panes.push(new AssemblyPane(lineUp(pair, side), title, move, row => ({ row })));
		return panes[panes.length - 1].element;
	});
	const highest = largest(panes.map(pane => pane.highest));
	const leader = panes.at(-1);

	for (const pane of panes) {
		pane.highest = highest;
		pane.list.element.addEventListener('scroll', () => panes.forEach(other => {
			other.list.element.scrollTop = pane.list.element.scrollTop;
		}));
	}
	return {
		element: html('div', 'code-view', codeHeading(pair), html('div', 'panes', ...halves)),
		focus: leader?.list.element,
		update() {
			const row = indexParameter('row', leader?.listing.lines.length ?? 0);

			show(row < 0 ? leader?.lineOfUrl() ?? 0 : row);
		},
	};
}

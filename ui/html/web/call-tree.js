// SPDX-License-Identifier: GPL-2.0-or-later
// Sums over the call tree. Node 0 is the root, and parents come before their children.
import { formatShare, formatWeight } from './format.js';

/**
 * @param {CallTree} tree
 * @param {number[]} selves
 */
export function totalsOf(tree, selves) {
	const totals = [...selves];

	for (let node = totals.length - 1; node > 0; node--)
		totals[tree.parents[node]] += totals[node];
	return totals;
}

/**
 * Each node's children, the heaviest first.
 * @param {CallTree} tree
 * @param {number[]} totals
 */
export function childrenOf(tree, totals) {
	/** @type {number[][]} */
	const children = totals.map(() => []);

	for (let node = 1; node < totals.length; node++) {
		if (totals[node])
			children[tree.parents[node]].push(node);
	}
	for (const list of children)
		list.sort((a, b) => totals[b] - totals[a]);
	return children;
}

/**
 * As in report, inlined code counts for the function that holds it.
 * @param {CallTree} tree
 * @param {number} node
 */
function holderOf(tree, node) {
	let holder = node;

	while (tree.kinds[tree.frames[holder]] === 'inlined')
		holder = tree.parents[holder];
	return holder;
}

/**
 * Each function's own weight, and that of the stacks that hold it, however often.
 * @param {CallTree} tree
 * @param {number[]} selves
 */
function weighFunctions(tree, selves) {
	const totals = totalsOf(tree, selves);
	const children = childrenOf(tree, totals);
	const sums = tree.names.map((_, frame) => ({ frame, self: 0, total: 0, open: 0 }));

	// A negative entry closes the node that it is the complement of.
	for (const pending = [...children[0]]; pending.length;) {
		const node = Number(pending.pop());
		const sum = sums[tree.frames[node < 0 ? ~node : node]];

		if (node < 0) {
			sum.open--;
			continue;
		}
		sums[tree.frames[holderOf(tree, node)]].self += selves[node];
		if (!sum.open++)
			sum.total += totals[node];
		pending.push(~node);
		for (const child of children[node])
			pending.push(child);
	}
	return sums.filter(sum => sum.total && !['command', 'inlined'].includes(tree.kinds[sum.frame]));
}

/**
 * @param {CallTree} tree
 * @param {number[]} selves
 * @returns {Table}
 */
export function functionTableOf(tree, selves) {
	const whole = selves.reduce((a, b) => a + b, 0);
	const rows = weighFunctions(tree, selves).sort((a, b) => b.self - a.self || b.total - a.total);
	const plain = { longTitle: '', left: false, elastic: false, coloured: false };
	/** @type {(title: string, weights: number[]) => Column[]} */
	const weightColumns = (title, weights) => [
		{ ...plain, title: `${title}%`, coloured: true, values: weights.map(weight => 100 * weight / whole),
			texts: weights.map(weight => formatShare(weight, whole)) },
		{ ...plain, title, values: weights, texts: weights.map(weight => formatWeight(weight, tree.unit)) },
	];

	return {
		title: 'Functions',
		columns: [
			...weightColumns('Self', rows.map(row => row.self)),
			...weightColumns('Total', rows.map(row => row.total)),
			{ ...plain, title: 'Symbol', elastic: true, texts: rows.map(row => tree.names[row.frame]) },
			{ ...plain, title: 'Object', elastic: true, texts: rows.map(row => tree.binaries[row.frame]) },
		],
		listings: rows.map(row => tree.listings[row.frame]),
		addresses: rows.map(() => ''),
		omitted: 0,
		legend: [],
		remarks: [],
	};
}

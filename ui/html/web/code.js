// SPDX-License-Identifier: GPL-2.0-or-later
// One function: its assembly beside its source or its control-flow graph, with one cursor for both.
import { button, html, onKeys } from './dom.js';
import { FlowGraph } from './flow-graph.js';
import { AssemblyPane, passesThrough, SourcePane } from './listing.js';
import { loadPart } from './parts.js';
import { amend, indexParameter, navigate, textParameter } from './route.js';

/** @param {Listing} listing */
export function addAddresses({ start, base, lines }) {
	const origin = BigInt(`0x${base}`);
	let address = BigInt(`0x${start}`);

	for (const line of lines) {
		line.address = address.toString(16);
		line.label = (address - origin).toString(16);
		address += BigInt(line.length);
	}
	for (const line of lines)
		line.label = `${line.label.padStart((address - origin).toString(16).length)}:`;
}

/**
 * The one that the URL names, or else the first.
 * @returns {Promise<any>} a Listing, or in a comparison a ListingPair
 */
export async function loadChosenListing() {
	/** @type {ListingIndex} */
	const { count, firsts } = await loadPart('listings');
	const index = Math.max(0, indexParameter('f', count));
	const part = firsts.findLastIndex(first => first <= index);

	return (await loadPart(`listings-${part}`))[index - firsts[part]];
}

/**
 * @param {{ name: string, summary: string }} listing
 * @param {...import('./dom.js').Child} more
 */
export function codeHeading(listing, ...more) {
	return html('div', 'code-heading', html('h1', { class: 'symbol', title: listing.name }, listing.name),
		html('span', 'count faint', listing.summary), ...more);
}

/** @returns {Promise<View>} */
export async function codeView() {
	/** @type {Listing} */
	const listing = await loadChosenListing();

	if (listing.problem)
		return { element: html('div', 'code-view', codeHeading(listing), html('p', 'problem', listing.problem)), update() {} };
	addAddresses(listing);

	const { lines, places } = listing;
	/** @type {(line: Line) => Place | undefined} */
	const placeOf = line => places[line.place ?? -1];
	/** @type {FlowGraph | undefined} */
	let graph;
	/** @type {(index: number, chosen?: [number, number]) => void} */
	const follow = (index, chosen = placeOf(lines[index])?.chain[0]) => {
		assembly.isRelated = line => Boolean(chosen && passesThrough(placeOf(line), ...chosen));
		assembly.showLine(index);
		// An instruction without a line is near the last that has one.
		source.show(placeOf(lines[index]), chosen ?? lines.slice(0, index).map(placeOf).findLast(Boolean)?.chain[0]);
		graph?.show(index);
	};
	/** @type {typeof follow} */
	const move = (index, chosen) => {
		amend({ at: lines[index].address });
		follow(index, chosen);
	};
	const assembly = new AssemblyPane(listing, 'Assembly', move, index => ({ at: lines[index].address }));
	const source = new SourcePane(listing, (file, number) => {
		const own = lines.filter(line => passesThrough(placeOf(line), file, number));

		if (own.length)
			move(lines.indexOf(own.reduce((a, b) => (b.cost ?? -1) > (a.cost ?? -1) ? b : a)), [file, number]);
	});
	const hasSource = source.rows.length > 0, hasGraph = listing.nodes.length > 0;
	const toSource = button('Source', () => navigate({ pane: 'source' }));
	const toGraph = button('Control flow', () => navigate({ pane: 'graph' }));
	const beside = html('div', 'beside');
	const element = html('div', 'code-view', codeHeading(listing, html('span', 'switch', toSource, toGraph)),
		html('div', 'panes', beside, assembly.element),
		html('div', 'remarks', html('p', '', ...listing.remarks.map(line => html('span', '', line)))));

	toSource.disabled = !hasSource;
	toGraph.disabled = !hasGraph;
	onKeys(assembly.list.element, { s: () => toSource.click(), g: () => toGraph.click() });
	return {
		element,
		focus: assembly.list.element,
		update() {
			const showsGraph = hasGraph && (textParameter('pane') === 'graph' || !hasSource);
			const pane = showsGraph ? (graph ??= new FlowGraph(listing, move)).element : source.element;

			toGraph.setAttribute('aria-pressed', String(showsGraph));
			toSource.setAttribute('aria-pressed', String(hasSource && !showsGraph));
			beside.hidden = !hasSource && !hasGraph;
			if (!pane.parentNode)
				beside.replaceChildren(pane);
			follow(assembly.lineOfUrl());
		},
	};
}

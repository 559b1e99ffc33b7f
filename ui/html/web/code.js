// SPDX-License-Identifier: GPL-2.0-or-later
// One function: its assembly beside its source or its control-flow graph, with one cursor for both.
import { button, html, onKeys } from './dom.js';
import { FlowGraph } from './flow-graph.js';
import { AssemblyPane, passesThrough, SourcePane } from './listing.js';
import { loadPart } from './parts.js';
import { amend, indexParameter, navigate, textParameter } from './route.js';

/** @param {Listing} listing */
function addAddresses({ start, base, lines }) {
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
 * @param {number} index
 * @returns {Promise<Listing>}
 */
export async function loadListing(index) {
	/** @type {ListingIndex} */
	const { firsts } = await loadPart('listings');
	const part = firsts.findLastIndex(first => first <= index);
	/** @type {Listing} */
	const listing = (await loadPart(`listings-${part}`))[index - firsts[part]];

	if (!listing.problem)
		addAddresses(listing);
	return listing;
}

/** The listing that the URL names, or else the first. */
export async function chosenListing() {
	/** @type {ListingIndex} */
	const { count } = await loadPart('listings');

	return Math.max(0, indexParameter('f', count));
}

/**
 * @param {Listing} listing
 * @param {...import('./dom.js').Child} more
 */
export function codeHeading(listing, ...more) {
	return html('div', 'code-heading', html('h1', { class: 'symbol', title: listing.name }, listing.name),
		html('span', 'count faint', listing.summary), ...more);
}

/** @returns {Promise<View>} */
export async function codeView() {
	const listing = await loadListing(await chosenListing());

	if (listing.problem)
		return { element: html('div', 'code-view', codeHeading(listing), html('p', 'problem', listing.problem)), update() {} };

	const { lines, places } = listing;
	/** @type {(line: Line) => Place | undefined} */
	const placeOf = line => places[line.place ?? -1];
	/** @type {FlowGraph | undefined} */
	let graph;
	/** @type {(index: number, chosen?: [number, number]) => void} */
	const follow = (index, chosen = placeOf(lines[index])?.chain[0]) => {
		assembly.isRelated = line => Boolean(chosen && passesThrough(placeOf(line), ...chosen));
		assembly.showLine(index);
		source.show(placeOf(lines[index]), chosen);
		graph?.show(index);
	};
	/** @type {typeof follow} */
	const move = (index, chosen) => {
		amend({ at: lines[index].address });
		follow(index, chosen);
	};
	const assembly = new AssemblyPane(listing, 'Assembly', 'at', move);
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
			assembly.show(textParameter('at'));
			follow(assembly.list.cursor);
		},
	};
}

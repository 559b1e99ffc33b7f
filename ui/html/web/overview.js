// SPDX-License-Identifier: GPL-2.0-or-later
// The first screen: what ran, where its time went, how far to trust the figures, and what was found.
import { html } from './dom.js';
import { FlameGraph } from './flame.js';
import { formatShare } from './format.js';
import { hasPart, loadPart } from './parts.js';
import { linkTo } from './route.js';

/** @param {Card} card */
export function drawCard({ title, facts = [], shares = [], lines = [], findings = [] }) {
	const whole = shares.reduce((sum, share) => sum + share.weight, 0);

	return html('section', findings.length ? 'card wide' : 'card', html('h2', '', title),
		facts.length > 0 && html('dl', '', ...facts.flatMap(([name, value]) =>
			[html('dt', '', name), html('dd', { title: value }, value)])),
		shares.length > 0 && html('div', 'split', ...shares.map(({ name, weight }, i) => {
			const part = html('span', { class: `share-${i}`, title: name });

			part.style.flexGrow = String(weight / whole);
			return part;
		})),
		shares.length > 0 && html('div', 'split-legend', ...shares.flatMap(({ name, text, weight }, i) =>
			[html('i', `share-${i}`), html('span', '', name), html('span', 'figures', text),
				html('span', 'figures faint', formatShare(weight, whole))])),
		lines.length > 0 && html('ul', '', ...lines.map(line => html('li', '', line))),
		findings.length > 0 && html('ol', 'findings', ...findings.map(({ heading, text, details, listing, address }) => html('li', '',
			listing < 0 ? html('b', '', heading) : html('a', { href: linkTo('code', { f: listing, at: address }) }, heading),
			!details ? html('p', '', text) :
				html('details', '', html('summary', '', text), html('ul', '', ...details.map(line => html('li', '', line))))))));
}

/** @returns {Promise<View>} */
export async function overviewView() {
	/** @type {Summary} */
	const summary = await loadPart('summary');
	const flame = hasPart('tree') ? new FlameGraph(await loadPart('tree')) : undefined;

	return {
		element: html('div', 'overview',
			summary.answer && html('div', 'answer', ...summary.answer.map((line, i) => html(i ? 'p' : 'h1', '', line))),
			html('div', 'cards', ...summary.cards.map(drawCard)), flame?.element),
		focus: flame?.scroller,
		update: () => flame?.update(),
	};
}

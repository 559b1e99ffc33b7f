// SPDX-License-Identifier: GPL-2.0-or-later
// A table that sorts and filters, and whose rows lead to their code.
import { button, html, matcherOf, searchBox } from './dom.js';
import { formatCount, largest } from './format.js';
import { amend, indexParameter, linkTo, navigate, textParameter } from './route.js';
import { RowList } from './row-list.js';

const WIDEST_NAME = 72;
const collator = new Intl.Collator('en', { numeric: true });

/** @param {Column} column */
function trackOf(column) {
	const widest = Math.max(column.title.length + 1, largest(column.texts.map(text => text.length)));

	if (column.elastic)
		return `minmax(${Math.min(widest, 16) + 2}ch, ${Math.min(widest, WIDEST_NAME) + 2}ch)`;
	return `${widest + 2}ch`;
}

/**
 * Gives each counter of "|AAA |B   |" the colour of its line in the legend.
 * @param {string} text
 */
function colourCounters(text) {
	return text.split('|').slice(1, -1).map((letters, i) => html('span', `counter counter-${i % 4}`, letters));
}

export class TableView {
	/** @param {Table} table */
	constructor(table) {
		this.table = table;
		/** @type {number[]} */
		this.order = [];
		this.highest = 0;
		this.header = html('div');
		this.count = html('span', 'count faint');
		this.footer = html('div', 'remarks');
		this.filter = searchBox('Filter', query => {
			amend({ q: query, row: null });
			this.update();
		});
		this.list = new RowList({
			label: table.title,
			header: this.header,
			makeRow: index => this.makeRow(this.order[index]),
			onMove: index => amend({ row: this.order[index] }),
			onOpen: index => this.open(this.order[index]),
		});
		this.list.body.addEventListener('click', () => {
			if (this.list.cursor >= 0 && getSelection()?.isCollapsed)
				this.open(this.order[this.list.cursor]);
		});
		this.element = html('section', 'table panel',
			html('div', 'toolbar', html('h2', '', table.title), this.count, this.filter),
			this.list.element, this.footer);
	}

	/** @param {number} row */
	open(row) {
		if (this.table.listings[row] >= 0)
			location.hash = linkTo('code', { f: this.table.listings[row], at: this.table.addresses[row] });
	}

	/** @param {number} row */
	makeRow(row) {
		const { columns, listings } = this.table;

		return html('div', listings[row] >= 0 ? 'opens' : '', ...columns.map(column => {
			const text = column.texts[row];
			const cell = html('span', { role: 'gridcell', class: column.left || column.elastic ? 'left' : '' },
				...(!column.elastic && text.startsWith('|') ? colourCounters(text) : [text]));

			if (column.elastic)
				cell.title = text;
			if (column.coloured) {
				cell.classList.add('bar');
				cell.classList.toggle('negative', Number(column.values?.[row]) < 0);
				cell.style.setProperty('--share', `${100 * Math.abs(column.values?.[row] ?? 0) / this.highest}%`);
			}
			return cell;
		}));
	}

	/**
	 * @param {number} sorted
	 * @param {boolean} reverse
	 */
	drawHeader(sorted, reverse) {
		this.list.element.style.setProperty('--tracks', this.table.columns.map(trackOf).join(' '));
		this.header.replaceChildren(...this.table.columns.map((column, i) => {
			const sorter = button(column.title,
				() => navigate({ sort: i, reverse: i === sorted && !reverse ? 1 : null, row: null }));
			const direction = Boolean(column.values) === reverse ? 'ascending' : 'descending';

			sorter.title = column.longTitle;
			return html('span', {
				role: 'columnheader',
				class: column.left || column.elastic ? 'left' : '',
				'aria-sort': i === sorted ? direction : 'none',
			}, sorter);
		}));
	}

	/**
	 * As in the TUI: numbers with the largest first, and ties in the table's own order.
	 * @param {Column} column
	 * @param {number} sign
	 */
	sortBy({ values, texts }, sign) {
		this.order.sort(values ? (a, b) => sign * (values[b] - values[a]) :
			(a, b) => sign * collator.compare(texts[a], texts[b]));
	}

	update() {
		const { columns, listings, omitted, legend, remarks } = this.table;
		const query = textParameter('q');
		const sorted = indexParameter('sort', columns.length);
		const reverse = Boolean(textParameter('reverse'));
		const matches = matcherOf(query);
		const names = columns.filter(column => !column.values);

		this.order = [...listings.keys()];
		if (query)
			this.order = this.order.filter(row => names.some(column => matches(column.texts[row])));
		if (sorted >= 0)
			this.sortBy(columns[sorted], reverse ? -1 : 1);
		this.highest = largest(columns.filter(column => column.coloured)
			.map(column => largest((column.values ?? []).map(Math.abs))));
		this.filter.value = query;
		this.count.textContent = `${query ? `${formatCount(this.order.length)} of ` : ''}${formatCount(listings.length)} ${
			listings.length === 1 ? 'row' : 'rows'}${omitted ? `; ${formatCount(omitted)} more are not in this page` : ''}`;
		this.footer.replaceChildren(
			html('p', 'legend', ...legend.map(line => html('span', '', line.trim()))),
			html('p', '', ...remarks.map(line => html('span', '', line))));
		this.drawHeader(sorted, reverse);
		this.list.reset(this.order.length);
		this.list.centreOn(this.order.indexOf(indexParameter('row', listings.length)));
	}
}

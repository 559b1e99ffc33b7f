// SPDX-License-Identifier: GPL-2.0-or-later
// The two panes of a listing, assembly and source, each shaded by cost.
import { html, onKeys, shade, styled } from './dom.js';
import { largest } from './format.js';
import { JumpArrows } from './jump-arrows.js';
import { linkTo, navigate, textParameter } from './route.js';
import { RowList } from './row-list.js';

/** @param {Styled} text */
export function plainText(text) {
	return typeof text === 'string' ? text : text.map(run => run[1]).join('');
}

/**
 * @param {Place | undefined} place
 * @param {number} file
 * @param {number} number
 */
export function passesThrough(place, file, number) {
	return Boolean(place?.chain.some(line => line[0] === file && line[1] === number));
}

export class AssemblyPane {
	/**
	 * @param {Listing} listing
	 * @param {string} title
	 * @param {(line: number) => void} onMove
	 * @param {(line: number) => import('./route.js').Changes} urlOf
	 */
	constructor(listing, title, onMove, urlOf) {
		const arrows = new JumpArrows(listing);
		const titles = listing.titles;

		this.listing = listing;
		this.urlOf = urlOf;
		this.highest = largest(listing.lines.map(line => line.cost ?? 0));
		/** @type {(line: Line) => boolean} */
		this.isRelated = () => false;
		this.status = html('div', 'status');
		/** @type {RowList} */
		this.list = new RowList({
			label: title,
			header: html('div', '', html('span', 'line-figures', titles)),
			makeRow: index => this.makeRow(listing.lines[index]),
			makeOverlay: (first, limit) => arrows.draw(first, limit, this.list.cursor),
			onMove: index => {
				this.drawStatus();
				onMove(index);
			},
			onOpen: index => this.follow(listing.lines[index]),
		});
		this.list.element.style.setProperty('--figures', `${titles.length + 1}ch`);
		this.list.element.style.setProperty('--margin', `${arrows.width}px`);
		this.list.reset(listing.lines.length);
		onKeys(this.list.element, { H: () => this.list.move(this.hottest()) });
		this.element = html('section', 'assembly panel', html('div', 'toolbar', html('h2', '', title)),
			this.list.element, this.status);
	}

	hottest() {
		const costs = this.listing.lines.map(line => line.cost ?? -1);

		return Math.max(0, costs.indexOf(largest(costs)));
	}

	/** @param {Line} line */
	follow(line) {
		if (line.target !== undefined)
			navigate(this.urlOf(line.target));
		else if (line.callee !== undefined)
			location.hash = linkTo('code', { f: line.callee });
	}

	/** @param {Line} line */
	makeRow(line) {
		const leads = line.target !== undefined || line.callee !== undefined;
		const code = html('span', leads ? 'leads' : '', ...styled(line.code));
		const row = html('div', `${line.cost === undefined ? 'unseen' : ''} ${line.mark ?? ''} ${this.isRelated(line) ? 'related' : ''}`,
			html('span', 'line-figures', ...styled(line.figures ?? '')), html('span', 'line-label', line.label), code);

		if (leads)
			code.lastElementChild?.addEventListener('click', () => setTimeout(() => this.follow(line)));
		shade(row, line.cost ?? 0, this.highest);
		return row;
	}

	drawStatus() {
		const line = this.listing.lines[this.list.cursor];

		this.status.replaceChildren(html('span', 'faint', line.address && `0x${line.address}`),
			html('span', 'symbol', this.listing.places[line.place ?? -1]?.text));
	}

	/** The instruction at the URL's address, or else the hottest. */
	lineOfUrl() {
		const address = textParameter('at');
		const index = this.listing.lines.findIndex(line => address && line.address === address);

		return index < 0 ? this.hottest() : index;
	}

	/** @param {number} index */
	showLine(index) {
		this.list.centreOn(index);
		this.drawStatus();
	}
}

/** @typedef {{ file: number, line?: SourceLine, text?: string }} SourceRow a line, or else a heading or a gap */

export class SourcePane {
	/**
	 * @param {Listing} listing
	 * @param {(file: number, number: number) => void} onMove
	 */
	constructor({ files }, onMove) {
		/** @type {SourceRow[]} */
		this.rows = files.flatMap(({ path, lines }, file) => !lines.length ? [] : [{ file, text: path },
			...lines.flatMap((line, i) => i && lines[i - 1].number + 1 < line.number ? [{ file }, { file, line }] : [{ file, line }])]);
		this.highest = largest(this.rows.map(row => row.line?.cost ?? 0));
		/** @type {Place | undefined} */
		this.place = undefined;
		this.list = new RowList({
			label: 'Source',
			header: html('div', '', html('span', 'line-figures', '  Time%')),
			makeRow: index => this.makeRow(this.rows[index]),
			onMove: index => onMove(this.rows[index].file, this.rows[index].line?.number ?? -1),
			onOpen: () => {},
		});
		this.list.element.style.setProperty('--figures', '8ch');
		this.list.reset(this.rows.length);
		this.element = html('section', 'source panel', html('div', 'toolbar', html('h2', '', 'Source')), this.list.element);
	}

	/** @param {SourceRow} row */
	makeRow({ file, line, text }) {
		if (!line)
			return html('div', text ? 'file' : 'gap faint', text ?? '⋯');

		const row = html('div', passesThrough(this.place, file, line.number) ? 'related' : '',
			html('span', 'line-figures', line.cost?.toFixed(2).padStart(7)), html('span', 'line-number', String(line.number)),
			html('span', '', line.text));

		shade(row, line.cost ?? 0, this.highest);
		return row;
	}

	/**
	 * @param {Place | undefined} place
	 * @param {[number, number] | undefined} chosen a line of its chain
	 */
	show(place, chosen) {
		this.place = place;
		this.list.centreOn(this.rows.findIndex(row => chosen && row.file === chosen[0] && row.line?.number === chosen[1]));
	}
}

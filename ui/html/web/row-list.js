// SPDX-License-Identifier: GPL-2.0-or-later
// A scrolling list with a cursor. Only the rows in sight exist, so any number of them is quick.
import { html, indexAt, onKeys } from './dom.js';

export const ROW_HEIGHT = 20;
const SPARE_ROWS = 10;

/**
 * @typedef {object} RowListConfig
 * @property {string} label
 * @property {HTMLElement} header stays in sight above the rows
 * @property {(index: number) => HTMLElement} makeRow
 * @property {(index: number) => void} onMove the user moved the cursor
 * @property {(index: number) => void} onOpen Enter
 * @property {(first: number, limit: number) => Element} [makeOverlay]
 */

export class RowList {
	/** @param {RowListConfig} config */
	constructor(config) {
		this.config = config;
		this.length = 0;
		this.cursor = -1;
		this.wantsCentre = false;
		this.body = html('div', { class: 'rows-body', role: 'rowgroup' });
		this.element = html('div', { class: 'rows', tabindex: 0, role: 'grid', 'aria-label': config.label },
			config.header, this.body);
		config.header.classList.add('rows-header');
		config.header.setAttribute('role', 'row');

		const page = () => Math.max(1, Math.floor(this.element.clientHeight / ROW_HEIGHT) - 2);

		onKeys(this.element, {
			ArrowDown: () => this.move(this.cursor + 1),
			ArrowUp: () => this.move(this.cursor - 1),
			j: () => this.move(this.cursor + 1),
			k: () => this.move(this.cursor - 1),
			PageDown: () => this.move(this.cursor + page()),
			PageUp: () => this.move(this.cursor - page()),
			Home: () => this.move(0),
			End: () => this.move(this.length - 1),
			Enter: () => this.cursor >= 0 && config.onOpen(this.cursor),
		});
		this.body.addEventListener('click', event => {
			// Drawing again would drop the text that a drag has just selected.
			if (indexAt(event) >= 0 && getSelection()?.isCollapsed)
				this.move(indexAt(event));
		});
		this.element.addEventListener('scroll', () => this.draw());
		new ResizeObserver(() => this.wantsCentre ? this.centreOn(this.cursor) : this.draw()).observe(this.element);
	}

	/** @param {number} length */
	reset(length) {
		this.length = length;
		this.cursor = -1;
		this.body.style.height = `${length * ROW_HEIGHT}px`;
		this.element.setAttribute('aria-rowcount', String(length));
		this.element.scrollTop = 0;
		this.draw();
	}

	/** @param {number} index */
	move(index) {
		if (!this.length)
			return;
		this.cursor = Math.max(0, Math.min(index, this.length - 1));
		this.scrollTo(Math.min(this.cursor * ROW_HEIGHT, Math.max(this.element.scrollTop, this.leastScroll())));
		this.config.onMove(this.cursor);
	}

	/**
	 * Puts the cursor on a row, and unless that is in sight brings it to the middle.
	 * @param {number} index
	 */
	centreOn(index) {
		const top = this.element.scrollTop;

		this.cursor = index;
		this.wantsCentre = !this.element.clientHeight;
		if (index < 0 || (top <= index * ROW_HEIGHT && top >= this.leastScroll()))
			this.draw();
		else
			this.scrollTo((index + 1) * ROW_HEIGHT - this.element.clientHeight / 2);
	}

	/** The least that shows the cursor. */
	leastScroll() {
		return (this.cursor + 1) * ROW_HEIGHT + this.config.header.offsetHeight - this.element.clientHeight;
	}

	/** @param {number} top */
	scrollTo(top) {
		this.element.scrollTop = top;
		this.draw();
	}

	draw() {
		const { scrollTop, clientHeight } = this.element;
		const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
		const limit = Math.min(this.length, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS);
		const rows = [];

		for (let index = first; index < limit; index++) {
			const row = this.config.makeRow(index);

			row.classList.add('row');
			row.dataset.index = String(index);
			row.setAttribute('role', 'row');
			row.setAttribute('aria-selected', String(index === this.cursor));
			rows.push(row);
		}
		this.body.style.paddingTop = `${first * ROW_HEIGHT}px`;
		this.body.replaceChildren(...rows, this.config.makeOverlay?.(first, limit) ?? '');
	}
}

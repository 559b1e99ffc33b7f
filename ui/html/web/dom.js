// SPDX-License-Identifier: GPL-2.0-or-later
// Makes elements. Text goes in as text nodes only, so no name or source line can become markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string | Record<string, string | number>} attributes a class, or attributes by name
 * @param {...Child} children
 */
export function html(tag, attributes = '', ...children) {
	return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {string | Record<string, string | number>} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes = '', ...children) {
	return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {string | Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
	if (typeof attributes !== 'string') {
		for (const [name, value] of Object.entries(attributes))
			element.setAttribute(name, String(value));
	} else if (attributes) {
		element.setAttribute('class', attributes);
	}
	for (const child of children) {
		if (child)
			element.append(child);
	}
	return element;
}

/**
 * Replaces the children with a list that may be too long to pass as arguments.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function setChildren(parent, children) {
	parent.replaceChildren();
	fill(parent, '', children);
}

/**
 * @param {string} label
 * @param {() => void} action
 */
export function button(label, action) {
	const element = html('button', { type: 'button' }, label);

	element.addEventListener('click', action);
	return element;
}

/**
 * @param {string} label
 * @param {(text: string) => void} onInput
 */
export function searchBox(label, onInput) {
	const box = html('input', { type: 'search', placeholder: label, 'aria-label': label, spellcheck: 'false' });

	box.addEventListener('input', () => onInput(box.value));
	return box;
}

/**
 * Text that is no regular expression, such as "operator[]" or "c++", is sought as it stands.
 * @param {string} query
 * @returns {(text: string) => boolean}
 */
export function matcherOf(query) {
	const plain = query.toLowerCase();
	/** @type {RegExp | undefined} */
	let pattern;

	try {
		pattern = new RegExp(query, 'i');
	} catch {
		pattern = undefined;
	}
	return text => text.toLowerCase().includes(plain) || Boolean(pattern?.test(text));
}

/** @param {Styled} text */
export function styled(text) {
	if (typeof text === 'string')
		return [text];
	return text.map(([style, run]) => html('span', style, run));
}

/**
 * Shades an element. The root keeps lukewarm code apart from cold code.
 * @param {HTMLElement | SVGElement} element
 * @param {number} cost
 * @param {number} highest
 */
export function shade(element, cost, highest) {
	if (cost > 0)
		element.style.setProperty('--heat', Math.sqrt(cost / highest).toFixed(3));
}

/**
 * Calls the action of the key that was pressed, if it has one.
 * @param {HTMLElement} element
 * @param {Record<string, () => void>} actions
 */
export function onKeys(element, actions) {
	element.addEventListener('keydown', event => {
		if (event.ctrlKey || event.altKey || event.metaKey || !Object.hasOwn(actions, event.key))
			return;
		if (event.target !== element && element !== document.body)
			return;
		if (event.target instanceof HTMLInputElement || event.defaultPrevented)
			return;
		event.preventDefault();
		actions[event.key]();
	});
}

/**
 * The number in data-index of the element that an event happened in, or -1.
 * @param {Event} event
 */
export function indexAt(event) {
	const element = event.target instanceof Element ? event.target.closest('[data-index]') : null;

	return Number(element?.getAttribute('data-index') ?? -1);
}

// SPDX-License-Identifier: GPL-2.0-or-later
// All that a view shows is named in the URL, as "#blocks?sort=3&q=main", so it can be shared and Back works.

/** @typedef {Record<string, string | number | null>} Changes null or "" removes a parameter */

export function currentView() {
	return location.hash.slice(1).split('?')[0];
}

function parameters() {
	return new URLSearchParams(location.hash.replace(/^[^?]*/, ''));
}

/** @param {string} name */
export function textParameter(name) {
	return parameters().get(name) ?? '';
}

/**
 * @param {string} name
 * @param {number} limit
 * @returns {number} a whole number below the limit, or -1
 */
export function indexParameter(name, limit) {
	const text = textParameter(name);

	return /^\d+$/.test(text) && Number(text) < limit ? Number(text) : -1;
}

/**
 * @param {string} view
 * @param {Changes} changes
 * @param {URLSearchParams} query
 */
export function linkTo(view, changes = {}, query = new URLSearchParams()) {
	for (const [name, value] of Object.entries(changes)) {
		if (value === null || value === '')
			query.delete(name);
		else
			query.set(name, String(value));
	}
	return `#${view}${String(query) && '?'}${query}`;
}

/**
 * A step that Back undoes.
 * @param {Changes} changes
 */
export function navigate(changes) {
	location.hash = linkTo(currentView(), changes, parameters());
}

/**
 * For what is too small a step for Back, such as typing. The view is not told.
 * @param {Changes} changes
 */
export function amend(changes) {
	history.replaceState(null, '', linkTo(currentView(), changes, parameters()));
}

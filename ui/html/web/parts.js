// SPDX-License-Identifier: GPL-2.0-or-later
// The page's data: parts of gzipped JSON in base64, each unpacked when a view first needs it.

/** @type {Map<string, Promise<any>>} */
const unpacked = new Map();

/** @param {string} name */
export function hasPart(name) {
	return Boolean(document.getElementById(`part-${name}`));
}

/** @param {string} base64 */
function unpack(base64) {
	const text = atob(base64);
	const bytes = new Uint8Array(text.length);

	for (let i = 0; i < text.length; i++)
		bytes[i] = text.charCodeAt(i);
	return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
}

/**
 * @param {string} name
 * @returns {Promise<any>}
 */
export function loadPart(name) {
	const part = unpacked.get(name) ?? unpack(document.getElementById(`part-${name}`)?.textContent ?? '');

	unpacked.set(name, part);
	return part;
}

// SPDX-License-Identifier: GPL-2.0-or-later
// The few figures that the page works out itself. All others come as text, from the same code as report's.

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
	return `${(whole > 0 ? 100 * part / whole : 0).toFixed(2)}%`;
}

/** @param {number} nanoseconds */
export function formatTime(nanoseconds) {
	const size = Math.abs(nanoseconds);

	if (size >= 1e9)
		return `${(nanoseconds / 1e9).toFixed(2)} s`;
	if (size >= 1e6 || !size)
		return `${(nanoseconds / 1e6).toFixed(size >= 1e8 || !size ? 0 : 1)} ms`;
	return `${(nanoseconds / 1e3).toFixed(0)} µs`;
}

/** @param {number} count */
export function formatCount(count) {
	return Math.round(count).toLocaleString('en');
}

/** @param {number} count */
export function formatScaled(count) {
	return count.toLocaleString('en', { notation: 'compact', maximumFractionDigits: 1 });
}

/**
 * @param {number} weight
 * @param {string} unit "nanoseconds", or the name of an event
 */
export function formatWeight(weight, unit) {
	return unit === 'nanoseconds' ? formatTime(weight) : `${formatCount(weight)} ${unit}`;
}

/** @param {number[]} numbers */
export function largest(numbers) {
	return numbers.reduce((a, b) => Math.max(a, b), 0);
}

// SPDX-License-Identifier: GPL-2.0-or-later
// Clicks through diff.html, of tests/workloads/callers.c doing more work, beside the text in diff.txt.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { click, open, press, tableRows, visitTabs, withWatchedBrowser } from './browser.js';

/** @param {string} text */
function squeeze(text) {
	return text.replace(/\s+/g, ' ').trim();
}

await withWatchedBrowser(async page => {
	const printed = squeeze(readFileSync('diff.txt', 'utf8'));
	const cursors = () => page.locator('.assembly [aria-selected=true]').allTextContents();

	await open(page, 'diff.html');
	assert(printed.startsWith(squeeze(await page.locator('.answer').innerText())));
	assert((await page.locator('.frames .slower').allTextContents()).includes('churn'));
	assert((await page.locator('.frames div').allTextContents()).includes(String(process.env.HOSTILE)));
	await click(page, 'button', 'Old widths');
	await click(page, '.frames div', 'churn');
	assert.match(await page.locator('.flame .status').innerText(), /→ .* \(\+\d/);

	await click(page, 'nav a', 'Changes');
	for (const row of await tableRows(page)) {
		const figures = squeeze(Object.values(row).slice(0, 5).join(' '));

		assert(printed.includes(figures), `diff does not print '${figures}'`);
	}
	await click(page, '.table .row:has-text("churn")');
	assert.equal(await page.locator('h1').innerText(), 'churn');
	await press(page, 'End');
	assert.deepEqual((await cursors()).map(text => /ret/.test(text)), [true, true]);
	await visitTabs(page);
});

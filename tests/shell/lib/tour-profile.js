// SPDX-License-Identifier: GPL-2.0-or-later
// Clicks through page.html, of tests/workloads/callers.c, beside what html.bats had report and annotate print.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { assertSameTable, click, open, press, settle, tableRows, visitTabs, withWatchedBrowser } from './browser.js';

/** @typedef {import('playwright-core').Page} Page */

const HOSTILE = String(process.env.HOSTILE);
const CHURN_SHARE = String(readFileSync('totals', 'utf8').match(/^(\S+%)\t.* churn$/m)?.[1]);

/** @param {Page} page */
async function goBack(page) {
	await page.goBack();
	await settle(page);
}

/** @param {Page} page */
async function tourOverview(page) {
	const frames = () => page.locator('.frames div').allTextContents();

	assert.match(await page.locator('.cards').innerText(), /\.\/callers 400[^]*timer samples[^]*estimated/);
	assert((await frames()).includes(HOSTILE));
	await press(page, '/', ...'^chur', 'Enter');
	assert.equal(await page.locator('.flame .count').innerText(), `${CHURN_SHARE} matched`);
	await click(page, '.frames div', 'churn');
	assert(!(await frames()).includes(HOSTILE));

	await page.reload();
	await settle(page);
	assert.equal(await page.locator('.frames .matched').count(), 1);
	await press(page, 'ArrowDown');
	assert.match(await page.locator('.flame .status').innerText(), /^mix\s+inlined/);
	await press(page, 'a');
	assert.equal(await page.locator('h1').innerText(), 'churn');
	await goBack(page);
	await goBack(page);
	assert((await frames()).includes(HOSTILE));
}

/** @param {Page} page */
async function tourTimeline(page) {
	const symbols = async () => (await tableRows(page)).map(row => row.Symbol);

	await press(page, '2');
	assert.equal((await tableRows(page)).find(row => row.Symbol === 'churn')?.['Self%'], CHURN_SHARE);
	assert((await symbols()).includes(HOSTILE));

	// The second thread starts when the first has done its work.
	const chart = await page.locator('.charts').boundingBox();
	const work = await page.locator('.charts path').nth(1).evaluate(
		path => Number(path.getAttribute('d')?.split('h1').findIndex(bar => !bar.endsWith('V1.000'))) /
			Number(path.getAttribute('d')?.split('h1').length));

	assert(chart);
	await page.mouse.move(chart.x + 1, chart.y + 30);
	await page.mouse.down();
	await page.mouse.move(chart.x + chart.width * work, chart.y + 30);
	await page.mouse.up();
	await settle(page);
	assert((await symbols()).includes('churn') && !(await symbols()).includes(HOSTILE));
	assert(!(await page.locator('.frames div').allTextContents()).includes(HOSTILE));
	await goBack(page);
	await click(page, '.track-names button:has-text("<b>&")');
	assert((await symbols()).includes(HOSTILE) && !(await symbols()).includes('churn'));
}

/** @param {Page} page */
async function tourTables(page) {
	for (const name of ['Functions', 'Loops', 'Blocks']) {
		await click(page, 'nav a', name);
		await assertSameTable(page, `${name.toLowerCase()}.txt`);
	}
	assert.match(await page.locator('.legend').innerText(), /branch-misses\S* = B/);
	await click(page, '[role=columnheader] button', 'Cycles%');
	await click(page, '[role=columnheader] button', 'Cycles%');

	const shares = (await tableRows(page)).map(row => parseFloat(row['Sampled Cycles%']));

	assert.deepEqual(shares, shares.toSorted((a, b) => a - b));
	await press(page, '/', ...'<img', 'Enter');
	assert.deepEqual([...new Set((await tableRows(page)).map(row => row.Symbol))], [HOSTILE]);
	await press(page, 'ArrowDown', 'Enter');
	assert.equal(await page.locator('h1').innerText(), HOSTILE);
	await goBack(page);
	assert.equal(await page.locator('input').inputValue(), '<img');
}

/** @param {Page} page */
async function tourCode(page) {
	/** @type {(text: string) => string} */
	const squeeze = text => text.replace(/\s+/g, ' ').trim();
	const printed = squeeze(readFileSync('churn.txt', 'utf8'));
	const cursor = () => page.locator('.assembly [aria-selected=true]').innerText();

	await click(page, 'nav a', 'Functions');
	await click(page, '.table .row:has-text("churn")');
	for (const text of await page.locator('.assembly .row > :not(.line-label)').allTextContents())
		assert(printed.includes(squeeze(text)), `annotate does not print '${text}'`);
	assert(await page.locator('.arrows path.backward').count());
	await click(page, '.source .row:has-text("/* </script><img src=x onerror=alert(1)> &amp; */")');
	assert.match(await page.locator('.assembly .status').innerText(), /callers\.c:25 > mix callers\.c:17/);

	await click(page, 'button', 'Control flow');
	assert(await page.locator('.arc.backward').count());
	await click(page, '.block:has-text("ret")');
	assert.match(await cursor(), /ret/);
	await page.reload();
	await settle(page);
	assert.match(await cursor(), /ret/);
	assert.match(String(await page.locator('.block.selected').textContent()), /ret/);
}

/** @param {Page} page */
async function tourThemes(page) {
	const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
	const light = await background();

	await page.emulateMedia({ colorScheme: 'dark' });
	assert.notEqual(await background(), light);
	await press(page, 't');
	assert.equal(await background(), light);
	await press(page, '?');
	assert(await page.locator('dialog').isVisible());
	await press(page, 'Escape');
}

await withWatchedBrowser(async page => {
	await open(page, 'page.html');
	await tourOverview(page);
	await tourTimeline(page);
	await tourTables(page);
	await tourCode(page);
	await tourThemes(page);
	await visitTabs(page);
	for (const view of ['code?f=99999&at=zz', 'blocks?sort=-3&q=(&row=x', 'timeline?from=9&to=2&zoom=1e9', 'nothing']) {
		await page.goto(`${page.url().split('#')[0]}#${view}`);
		await settle(page);
	}
});

// SPDX-License-Identifier: GPL-2.0-or-later
// Drives a page in headless Chromium, and fails on any console error, dialog or request.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

/** @typedef {import('playwright-core').Page} Page */

const QUIET = ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
	'--disable-component-update', '--disable-sync'];

/** @param {(page: Page) => Promise<void>} use */
export async function withBrowser(use) {
	const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: QUIET, timeout: 0 });

	try {
		const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, offline: true });

		page.setDefaultTimeout(120000);
		await use(page);
	} finally {
		await browser.close();
	}
}

/** @param {(page: Page) => Promise<void>} tour */
export function withWatchedBrowser(tour) {
	return withBrowser(async page => {
		/** @type {string[]} */
		const faults = [];

		page.on('console', message => faults.push(`console: ${message.text()}`));
		page.on('pageerror', error => assert.fail(error));
		page.on('dialog', dialog => assert.fail(`dialog: ${dialog.message()}`));
		page.on('request', request => request.isNavigationRequest() || faults.push(`request: ${request.url()}`));
		await tour(page);
		assert.deepEqual(faults, []);
	});
}

/**
 * Waits until the page has followed its URL, and drawn.
 * @param {Page} page
 */
export async function settle(page) {
	const frames = () => page.evaluate(() => new Promise(done => requestAnimationFrame(() => setTimeout(done))));

	await frames();
	await page.waitForSelector('main[aria-busy=false]');
	await frames();
	assert.equal(await page.locator('img, main script').count(), 0, 'text has become markup');
}

/**
 * @param {Page} page
 * @param {string} path
 */
export async function open(page, path) {
	await page.goto(pathToFileURL(path).href);
	await settle(page);
}

/**
 * @param {Page} page
 * @param {string} selector
 * @param {string} text the whole of it; or "" for the first that there is
 */
export async function click(page, selector, text = '') {
	const all = page.locator(selector);

	await (text ? all.and(page.getByText(text, { exact: true })) : all).first().click();
	await settle(page);
}

/**
 * @param {Page} page
 * @param {...string} keys
 */
export async function press(page, ...keys) {
	for (const key of keys) {
		await page.keyboard.press(key);
		await settle(page);
	}
}

/**
 * The rows in sight, by the titles of their columns.
 * @param {Page} page
 */
export function tableRows(page) {
	return page.evaluate(() => {
		const titles = [...document.querySelectorAll('[role=columnheader] button')]
			.map(button => button.getAttribute('title') || button.textContent);

		return [...document.querySelectorAll('.table .row')].map(row =>
			Object.fromEntries([...row.children].map((cell, i) => [titles[i], cell.textContent])));
	});
}

/**
 * Holds the table in sight against one that was printed with tabs, in the columns that both have.
 * @param {Page} page
 * @param {string} path
 */
export async function assertSameTable(page, path) {
	const lines = readFileSync(path, 'utf8').split('\n').filter(line => line.includes('\t'));
	const [titles, ...printed] = lines.map(line => line.replace(/^# /, '').split('\t'));
	const shown = await tableRows(page);
	// Ranges and counters read as in the TUI.
	const figures = titles.filter(title => title in shown[0] && !/Block|Counter/.test(title));

	assert(figures.length >= 4, `${path} shares only ${figures}`);
	assert.match(await page.locator('.table .count').innerText(), new RegExp(`^${printed.length} row`));
	shown.forEach((row, i) => assert.deepEqual(figures.map(title => row[title]),
		figures.map(title => printed[i][titles.indexOf(title)])));
}

/**
 * Visits each tab, also in a narrow window, in which nothing may stick out.
 * @param {Page} page
 */
export async function visitTabs(page) {
	for (const width of [400, 1400]) {
		await page.setViewportSize({ width, height: 900 });
		for (const tab of await page.locator('nav a').allTextContents()) {
			await click(page, 'nav a', tab);
			assert.equal(await page.locator('nav [aria-current]').innerText(), tab);
			assert(await page.locator('main').innerText());
			assert(await page.evaluate(() => [document.body, document.querySelector('main')]
				.every(element => Number(element?.scrollWidth) <= innerWidth)), `${tab} is too wide`);
		}
	}
}

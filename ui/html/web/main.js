// SPDX-License-Identifier: GPL-2.0-or-later
// The page's frame: the tabs, the keys that work everywhere, and the view that the URL names.
import { codeView } from './code.js';
import { diffCodeView } from './diff-code.js';
import { button, html, onKeys } from './dom.js';
import { overviewView } from './overview.js';
import { hasPart, loadPart } from './parts.js';
import { currentView, linkTo, textParameter } from './route.js';
import { TableView } from './table.js';
import { timelineView } from './timeline.js';

const KEYS = [
	['1 … 9', 'Go to a tab'],
	['/', 'Search or filter'],
	['t', 'Light or dark'],
	['?', 'This help'],
	['↑ ↓ j k', 'Move in a table or a listing'],
	['Enter', 'Show the code; follow a jump or call; zoom to a frame'],
	['← ↑ ↓ →', 'Move in the flame graph'],
	['a', 'Show the code of a frame'],
	['Esc', 'Reset the zoom or the span'],
	['+ - ← →', 'Narrow, widen or move the span in the timeline'],
	['H', 'Go to the hottest instruction'],
	['s g', 'Source or control flow beside the assembly'],
];

/** @typedef {{ name: string, title: string, make: () => Promise<View> }} Tab */

/**
 * @param {string} name
 * @returns {Promise<View>}
 */
async function tableView(name) {
	const table = new TableView(await loadPart(name));

	return { element: table.element, focus: table.list.element, update: () => table.update() };
}

/**
 * @param {Summary} summary
 * @returns {Tab[]}
 */
function tabsOf(summary) {
	return [
		{ name: 'summary', title: 'Overview', make: overviewView },
		{ name: 'timeline', title: 'Timeline', make: timelineView },
		...summary.tables.map(({ name, title }) => ({ name, title, make: () => tableView(name) })),
		{ name: 'code', title: 'Code', make: summary.answer ? diffCodeView : codeView },
	].filter(({ name }) => hasPart(name === 'code' ? 'listings' : name));
}

function toggleTheme() {
	const { style } = document.documentElement;
	const dark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;

	style.colorScheme = dark ? 'light' : 'dark';
}

/**
 * Shows the view of the URL, now and whenever that changes.
 * @param {Tab[]} tabs
 * @param {HTMLElement[]} links
 * @param {HTMLElement} main
 */
function followUrl(tabs, links, main) {
	/** @type {{ key: string, view: Promise<View> } | undefined} */
	let shown;

	async function show() {
		const tab = tabs.find(({ name }) => name === currentView()) ?? tabs[0];
		const key = `${tab.name} ${textParameter('f')}`;

		main.ariaBusy = 'true';
		if (shown?.key !== key)
			shown = { key, view: tab.make() };

		const awaited = shown, view = await awaited.view;

		if (shown !== awaited)
			return;
		links.forEach((link, i) => {
			link.ariaCurrent = tabs[i] === tab ? 'page' : null;
		});
		// The tab leads back to the function that was last seen.
		if (tab.name === 'code')
			links[tabs.indexOf(tab)].setAttribute('href', linkTo('code', { f: textParameter('f') }));
		if (!view.element.isConnected) {
			main.replaceChildren(view.element);
			view.focus?.focus({ preventScroll: true });
		}
		view.update();
		main.ariaBusy = 'false';
	}

	addEventListener('hashchange', show);
	return show();
}

async function start() {
	/** @type {Summary} */
	const summary = await loadPart('summary');
	const tabs = tabsOf(summary);
	const links = tabs.map(tab => html('a', { href: linkTo(tab.name) }, tab.title));
	const main = html('main');
	const help = html('dialog', '', html('h2', '', 'Keys'),
		html('dl', '', ...KEYS.flatMap(([key, effect]) => [html('dt', '', html('kbd', '', key)), html('dd', '', effect)])),
		button('Close', () => help.close()));

	document.title = `${summary.title} – brperf`;
	document.body.append(html('header', '', html('b', 'brand', 'brperf'), html('nav', '', ...links),
		html('span', { class: 'command', title: summary.title }, summary.title),
		button('Theme', toggleTheme), button('Keys', () => help.showModal())), main, help);
	onKeys(document.body, {
		...Object.fromEntries(links.map((link, i) => [i + 1, () => link.click()])),
		'/': () => main.querySelector('input')?.focus(),
		'?': () => help.showModal(),
		t: toggleTheme,
	});
	main.addEventListener('keydown', ({ key, target }) => {
		if (target instanceof HTMLInputElement && (key === 'Enter' || key === 'ArrowDown'))
			/** @type {HTMLElement | null | undefined} */ (target.closest('.panel')?.querySelector('[tabindex]'))?.focus();
	});
	await followUrl(tabs, links, main);
}

start();

// SPDX-License-Identifier: GPL-2.0-or-later
// Usage: open-page.js PAGE VIEW...
// Loads the page afresh for each view, and prints the seconds until that is drawn.
import { pathToFileURL } from 'node:url';
import { settle, withWatchedBrowser } from '../../tests/shell/lib/browser.js';

await withWatchedBrowser(async page => {
	for (const view of process.argv.slice(3)) {
		await page.goto('about:blank');

		const start = performance.now();

		await page.goto(`${pathToFileURL(process.argv[2])}#${view}`);
		await settle(page);
		console.log((performance.now() - start) / 1000);
	}
});

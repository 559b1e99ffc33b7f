// SPDX-License-Identifier: GPL-2.0-or-later
// Usage: tour-any.js PAGE...
import { open, visitTabs, withWatchedBrowser } from './browser.js';

await withWatchedBrowser(async page => {
	for (const path of process.argv.slice(2)) {
		await open(page, path);
		await visitTabs(page);
	}
});

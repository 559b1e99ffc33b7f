// SPDX-License-Identifier: GPL-2.0-or-later
// Usage: read-in-speedscope.js PROFILE
// Prints each function's own weight, from speedscope's Sandwich view.
import { withBrowser } from './browser.js';

await withBrowser(async page => {
	await page.goto(import.meta.resolve('speedscope/dist/release/index.html'));
	await page.locator('input[type=file]').setInputFiles(process.argv[2]);
	await page.getByText('Sandwich').click();
	await page.getByText('churn', { exact: true }).waitFor();
	for (const row of await page.locator('tr:has(td)').all()) {
		const [, self, name] = await row.locator('td').allTextContents();

		console.log(`${parseFloat(self.replaceAll(',', ''))}\t${name}`);
	}
});

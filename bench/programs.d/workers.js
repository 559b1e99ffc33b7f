// SPDX-License-Identifier: GPL-2.0-or-later
// Usage: node workers.js ROUNDS. Each Worker starts an isolate, which copies V8's embedded builtins.
'use strict';

const { argv } = require('node:process');
const { Worker } = require('node:worker_threads');
const { text } = require('node:stream/consumers');

async function main() {
	for (let wave = 0; wave < 2; wave++) {
		const workers = [0, 1].map(() => new Worker(`${__dirname}/mix.js`, { argv: [argv[2]], stdout: true }));
		console.log((await Promise.all(workers.map((worker) => text(worker.stdout)))).join(''));
	}
}

main();

// SPDX-License-Identifier: GPL-2.0-or-later
import js from '@eslint/js';

export default [
	js.configs.recommended,
	{
		rules: {
			'no-undef': 'off', // tsc knows the globals
			'no-shadow': 'error',
			'no-var': 'error',
			'prefer-const': 'error',
			eqeqeq: 'error',
			'no-eval': 'error',
			'no-restricted-properties': ['error',
				...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map(property => ({ property, message: 'Text stays text.' }))],
		},
	},
];

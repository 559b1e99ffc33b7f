// SPDX-License-Identifier: GPL-2.0-or-later
// What ui/html/*.c writes into the page's parts. A `listing` is an index into the listings, or -1.

/** Plain text, or runs of a class and its text. */
type Styled = string | [string, string][];

interface Card {
	title: string;
	facts?: [string, string][];
	shares?: { name: string; text: string; weight: number }[];
	lines?: string[];
	findings?: { heading: string; text: string; details?: string[]; listing: number; address: string }[];
}

interface Summary {
	title: string;
	/** Only a comparison has one. */
	answer?: string[];
	cards: Card[];
	tables: { name: string; title: string }[];
}

interface Column {
	title: string;
	longTitle: string;
	left: boolean;
	elastic: boolean;
	coloured: boolean;
	texts: string[];
	values?: number[];
}

interface Table {
	title: string;
	columns: Column[];
	listings: number[];
	addresses: string[];
	omitted: number;
	legend: string[];
	remarks: string[];
}

interface CallTree {
	unit: string;
	origin: string;
	/** By frame. */
	names: string[];
	binaries: string[];
	kinds: ('command' | 'function' | 'inlined' | 'kernel')[];
	listings: number[];
	/** By node. */
	parents: number[];
	frames: number[];
	selves: number[];
	/** In a comparison, the selves of the first recording. */
	baseline?: number[];
}

/** What a thread ran in each slice of time. */
interface Track {
	name: string;
	samples: number;
	pieces: [slice: number, node: number, weight: number][];
}

interface Timeline {
	slices: number;
	sliceTime: number;
	tracks: Track[];
}

interface Line {
	length: number;
	/** These two follow from the lengths, once the listing is loaded. */
	address: string;
	label: string;
	code: Styled;
	figures?: Styled;
	/** In percent of the function. Absent if it was not seen to run. */
	cost?: number;
	/** The line that it jumps to, or the listing that it calls. */
	target?: number;
	callee?: number;
	place?: number;
	/** In a comparison, once it is lined up. */
	mark?: string;
}

/** Where instructions come from: a line of the function, and then those of the calls inlined there. */
interface Place {
	chain: [file: number, line: number][];
	text: string;
}

interface SourceLine {
	number: number;
	text: string;
	cost?: number;
}

interface FlowNode {
	first: number;
	last: number;
	cost: number;
	text: string;
}

interface Listing {
	name: string;
	summary: string;
	/** Why there is no code; then all that follows is absent. */
	problem?: string;
	/** In hex: the first address, and what labels count from. */
	start: string;
	base: string;
	titles: string;
	lines: Line[];
	places: Place[];
	files: { path: string; lines: SourceLine[] }[];
	nodes: FlowNode[];
	arcs: { from: number; to: number; kind: 'fall' | 'jump' | 'resume'; count: number }[];
	remarks: string[];
}

interface ComparedBlock {
	address: string;
	amount: string;
	each: string;
	verdict: string;
	change: number;
}

/** Each array has the old side and then the new. */
interface ListingPair {
	name: string;
	summary: string;
	amounts: number[];
	sides: Listing[];
	/** The row of each line. */
	rows: number[][];
	blocks: ComparedBlock[][];
}

/** The part "listings-N" holds the listings from firsts[N] on. */
interface ListingIndex {
	count: number;
	firsts: number[];
}

interface View {
	element: HTMLElement;
	/** What gets the keys at first. */
	focus?: HTMLElement;
	/** Follows the URL's parameters. */
	update(): void;
}

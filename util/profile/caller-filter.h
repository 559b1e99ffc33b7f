/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --caller: keeps the samples, and the branch entries, from inside calls of one function. */
#ifndef BRPERF_PROFILE_CALLER_FILTER_H
#define BRPERF_PROFILE_CALLER_FILTER_H

#include "util/machine/call-chain.h"

struct judged_address {
	struct {
		const struct space *space;
		u64 address;
	} key;
	bool is_judged, is_in_caller;
	bool is_decoded;
	u8 kind; /* enum insn_kind */
};

/* Zeroed, with the first two set, is ready. */
struct caller_filter {
	const struct session *session;
	const char *name;

	bool saw_chain, saw_caller;
	struct call_chain chain;
	HASH(struct judged_address) addresses;
	VEC(bool) open_calls; /* outermost first: whether each is made by the caller */
};

/* Whether the function runs at the sample, or has an open call there. */
bool caller_filter_wants(struct caller_filter *filter, const struct session_item *item);
/*
 * After that: copies the sample's entries to @kept, without the source of those whose range ran
 * outside, and gives how many others there are.
 */
u32 caller_filter_entries(struct caller_filter *filter, const struct session_item *item,
			  struct branch_entry *kept);
void caller_filter_free(struct caller_filter *filter);

#endif

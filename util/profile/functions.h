/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names the frames of call stacks by function, with inlined functions if those are wanted. */
#ifndef BRPERF_PROFILE_FUNCTIONS_H
#define BRPERF_PROFILE_FUNCTIONS_H

#include "util/base/intern.h"
#include "util/profile/call-stacks.h"

struct functions_config {
	bool inlined; /* an inlined call is a frame too */
	bool lines; /* stack_step.source is wanted also where nothing is inlined */
};

/* What a node of a call tree stands for. */
struct stack_function {
	struct stack_function_key {
		struct binary *binary;
		const struct symbol *symbol; /* for an inlined function, the one that holds it */
		const char *inlined; /* its name, or NULL; equal names are equal pointers */
		u64 address; /* without a symbol */
	} key;
	struct stack_frame_key frame; /* the first that was seen in it */
};

/* The first entry, FUNCTION_CUT, stands for the frames that a cut stack lacks. */
#define FUNCTION_CUT 0

/* One of the functions that are open in a frame. The first step is FUNCTION_CUT's. */
struct stack_step {
	u32 function, frame;
	struct source_line source; /* the line that runs in it, or that makes the inlined call */
};

/* A slice of stack_functions.steps. */
struct frame_functions {
	u32 first, nr;
};

struct stack_functions {
	const struct call_stacks *stacks;
	struct functions_config config;
	HASH(struct stack_function) all; /* those met so far */

	VEC(struct frame_functions) by_frame;
	VEC(struct stack_step) steps;
	struct strings names;
};

/* @stacks must be complete. */
void stack_functions_init(struct stack_functions *functions, const struct call_stacks *stacks,
			  const struct functions_config *config);
/* The steps of one frame, innermost first. */
struct frame_functions stack_functions_of_frame(struct stack_functions *functions, u32 frame);
/* Replaces @list by a stack's functions, innermost first. Gives the stack's root. */
u32 stack_functions_of_stack(struct stack_functions *functions, u32 stack, u32_vec *list);
/* "main"; "[cut]" for FUNCTION_CUT; NULL where there is no symbol. */
const char *stack_function_name(const struct stack_functions *functions, u32 function);
void stack_functions_free(struct stack_functions *functions);

#endif

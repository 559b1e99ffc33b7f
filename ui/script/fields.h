/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What script -F chooses. */
#ifndef BRPERF_UI_SCRIPT_FIELDS_H
#define BRPERF_UI_SCRIPT_FIELDS_H

#include "util/data/header.h"

enum script_field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_TIME = 1 << 3,
	FIELD_CPU = 1 << 4,
	FIELD_EVENT = 1 << 5,
	FIELD_PERIOD = 1 << 6,
	FIELD_IP = 1 << 7,
	FIELD_ADDR = 1 << 8,
	FIELD_SYM = 1 << 9,
	FIELD_SYMOFF = 1 << 10,
	FIELD_DSO = 1 << 11,
	FIELD_DSOFF = 1 << 12,
	FIELD_SRCLINE = 1 << 13,
	FIELD_SRCCODE = 1 << 14,
	FIELD_INSN = 1 << 15,
	FIELD_INSNLEN = 1 << 16,
	FIELD_DISASM = 1 << 17,
	FIELD_BRSTACK = 1 << 18,
	FIELD_BRSTACKSYM = 1 << 19,
	FIELD_BRSTACKOFF = 1 << 20,
	FIELD_BRSTACKINSN = 1 << 21,
	FIELD_BRSTACKINSNLEN = 1 << 22,
	FIELD_BRSTACKDISASM = 1 << 23,
	FIELD_BRCNTR = 1 << 24,
	FIELD_TRACE = 1 << 25,
};

#define FIELDS_ENTRIES (FIELD_BRSTACK | FIELD_BRSTACKSYM | FIELD_BRSTACKOFF)
#define FIELDS_PATH (FIELD_BRSTACKINSN | FIELD_BRSTACKINSNLEN | FIELD_BRSTACKDISASM)

enum event_class {
	CLASS_HW,
	CLASS_SW,
	CLASS_TRACE,
	CLASS_RAW,
	CLASS_BREAK,
	CLASS_OTHER,
	NR_CLASSES
};

/* Zeroed is the default. */
struct field_choice {
	bool changed;
	bool replaced; /* by a plain list */
	u32 added, removed;
};

struct field_choices {
	struct field_choice of[NR_CLASSES];
};

/* Takes in one -F: "[class:]name,..." or "[class:]+name,-name,...". */
int fields_parse(struct field_choices *choices, const char *text, struct error *err);

/* What @event's samples show. Fails for a choice that they lack, or that cannot stand alone. */
int fields_of_event(const struct field_choices *choices, const struct header *header,
		    const struct event *event, bool call_chains, u32 *fields, struct error *err);

#endif

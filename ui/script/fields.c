// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/script/fields.h"

#include "util/base/text.h"

#define FIELDS_WHEN (FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT)
#define FIELDS_WHERE (FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO)

/* In the order of their bits. */
static const char *const field_names[] = {
	"comm",
	"pid",
	"tid",
	"time",
	"cpu",
	"event",
	"period",
	"ip",
	"addr",
	"sym",
	"symoff",
	"dso",
	"dsoff",
	"srcline",
	"srccode",
	"insn",
	"insnlen",
	"disasm",
	"brstack",
	"brstacksym",
	"brstackoff",
	"brstackinsn",
	"brstackinsnlen",
	"brstackdisasm",
	"brcntr",
	"trace",
};

static const char *const unsupported_names[] = {
	"iregs",      "uregs",	     "flags", "data_src",	"weight",
	"bpf-output", "callindent",  "synth", "phys_addr",	"metric",
	"misc",	      "ipc",	     "tod",   "data_page_size", "code_page_size",
	"ins_lat",    "machine_pid", "vcpu",  "cgroup",		"retire_lat",
};

static const char *const class_names[] = { "hw", "sw", "trace", "raw", "break" };

static int find_name(const char *word, const char *const *names, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		if (!strcmp(word, names[i]))
			return (int)i;
	return -1;
}

static int take_field(struct field_choice *choice, const char *word, struct error *err)
{
	const char *name = word + (*word == '+' || *word == '-');
	int index = find_name(name, field_names, ARRAY_SIZE(field_names));

	if ((name == word) != choice->replaced)
		return error_set(err,
				 "a list of fields has + or - before each name, or before none");
	if (index >= 0) {
		*(*word == '-' ? &choice->removed : &choice->added) |= 1U << index;
		*(*word == '-' ? &choice->added : &choice->removed) &= ~(1U << index);
	} else if (find_name(name, unsupported_names, ARRAY_SIZE(unsupported_names)) < 0) {
		return error_unknown_name(err, "field", name, field_names, ARRAY_SIZE(field_names));
	} else if (*word != '-') {
		return error_set(err, "perf's field '%s' is not supported", name);
	}
	return 0;
}

static void apply_change(struct field_choice *choice, const struct field_choice *change)
{
	if (change->replaced) {
		*choice = *change;
		return;
	}
	choice->changed = true;
	choice->added = (choice->added & ~change->removed) | change->added;
	choice->removed = (choice->removed & ~change->added) | change->removed;
}

int fields_parse(struct field_choices *choices, const char *text, struct error *err)
{
	const char *colon = strchr(text, ':');
	struct field_choice change = { .changed = true };
	struct arena arena = { 0 };
	string_vec words = { 0 };
	int class = -1, ret = 0;

	text_split(&arena, colon ? colon + 1 : text, ",", &words);
	if (colon) {
		const char *name = arena_strndup(&arena, text, colon - text);

		class = find_name(name, class_names, ARRAY_SIZE(class_names));
		if (class < 0)
			ret = error_unknown_name(err, "kind of event", name, class_names,
						 ARRAY_SIZE(class_names));
	} else if (!words.nr) {
		ret = error_set(err, "the list of fields is empty");
	}
	change.replaced = !words.nr || !strchr("+-", *words.v[0]);
	for (size_t i = 0; i < words.nr && !ret; i++)
		ret = take_field(&change, words.v[i], err);
	for (int i = 0; i < NR_CLASSES && !ret; i++)
		if (!colon || i == class)
			apply_change(&choices->of[i], &change);
	vec_free(&words);
	arena_free(&arena);
	return ret;
}

static enum event_class class_of(const struct event *event)
{
	static const enum event_class by_type[PERF_TYPE_MAX] = {
		[PERF_TYPE_HARDWARE] = CLASS_HW,      [PERF_TYPE_SOFTWARE] = CLASS_SW,
		[PERF_TYPE_TRACEPOINT] = CLASS_TRACE, [PERF_TYPE_HW_CACHE] = CLASS_HW,
		[PERF_TYPE_RAW] = CLASS_RAW,	      [PERF_TYPE_BREAKPOINT] = CLASS_BREAK,
	};

	return event->attr.type < PERF_TYPE_MAX ? by_type[event->attr.type] : CLASS_OTHER;
}

static const struct event *first_of_class(const struct header *header, enum event_class class)
{
	size_t first = 0;

	while (class_of(header->events.v[first]) != class)
		first++;
	return header->events.v[first];
}

static u32 default_fields(enum event_class class)
{
	if (class == CLASS_TRACE)
		return FIELDS_WHEN | FIELD_TRACE;
	return FIELDS_WHEN | FIELD_PERIOD | FIELDS_WHERE | (class == CLASS_RAW ? FIELD_ADDR : 0);
}

/* perf2bolt knows a recording without data addresses by the wording of this message. */
static int drop_unrecorded(const struct event *event, u32 chosen, u32 *fields, struct error *err)
{
	static const struct {
		u32 field;
		u64 sample_type;
		const char *attribute, *way_out;
	} needs[] = {
		{ FIELD_IP, PERF_SAMPLE_IP, "IP", "" },
		{ FIELD_ADDR, PERF_SAMPLE_ADDR, "ADDR", ", or record with 'perf record -d'" },
		{ FIELD_PID, PERF_SAMPLE_TID, "TID", "" },
		{ FIELD_TID, PERF_SAMPLE_TID, "TID", "" },
		{ FIELD_TIME, PERF_SAMPLE_TIME, "TIME", "" },
		{ FIELD_CPU, PERF_SAMPLE_CPU, "CPU", ", or record with --sample-cpu" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(needs); i++) {
		if (event->attr.sample_type & needs[i].sample_type)
			continue;
		if (chosen & needs[i].field)
			return error_set(err,
					 "Samples for '%s' event do not have %s attribute set. "
					 "Cannot print '%s' field. Leave it out%s",
					 event->name, needs[i].attribute,
					 field_names[__builtin_ctz(needs[i].field)],
					 needs[i].way_out);
		*fields &= ~needs[i].field;
	}
	return 0;
}

static bool any_event_has_ranges(const struct header *header)
{
	vec_for_each(event, &header->events)
		if ((*event)->has_ranges)
			return true;
	return false;
}

static int check_companions(const struct header *header, u32 chosen, u32 fields, struct error *err)
{
	if (fields & FIELD_SYMOFF && !(fields & FIELD_SYM))
		return error_set(err, "the field symoff needs sym: choose both, or neither");
	if (fields & FIELD_SRCLINE && !(fields & FIELD_IP))
		return error_set(err, "the field srcline needs ip: choose it too");
	if (chosen & FIELDS_PATH && !any_event_has_ranges(header))
		return error_set(err, "the instructions between branches need stacks that hold "
				      "every branch: record with -b or -j any");
	return 0;
}

int fields_of_event(const struct field_choices *choices, const struct header *header,
		    const struct event *event, bool call_chains, u32 *fields, struct error *err)
{
	enum event_class class = class_of(event);
	const struct field_choice *choice = &choices->of[class];
	bool has_aux = header->features[FEATURE_AUXTRACE].present;
	u64 recorded = event->attr.sample_type;
	u32 implied = choice->replaced ? 0 : default_fields(class);

	if (call_chains && class == CLASS_TRACE && !choice->changed &&
	    recorded & PERF_SAMPLE_CALLCHAIN)
		implied |= FIELDS_WHERE;
	*fields = (implied | choice->added) & ~choice->removed;
	if (*fields & FIELD_DSOFF)
		*fields |= FIELD_DSO;
	if (event_is_dummy(event)) {
		/* It has only side-band records, which perf lays out as the first of its class. */
		event = first_of_class(header, class);
		return event_is_dummy(event) ? 0 : drop_unrecorded(event, 0, fields, err);
	}
	if (drop_unrecorded(event, has_aux ? 0 : choice->added, fields, err) < 0)
		return -1;
	/* With an AUX trace perf prints whatever was chosen, as the trace might supply it. */
	if (has_aux)
		*fields |= choice->added;
	if (class != CLASS_TRACE)
		*fields &= ~FIELD_TRACE;
	if (check_companions(header, choice->added, *fields, err) < 0)
		return -1;
	/* perf shows these for a stream with stacks even if they were not chosen. */
	if (header->is_pipe && call_chains &&
	    recorded & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK))
		*fields |= (FIELD_IP | FIELD_SYM) & ~choice->removed;
	return 0;
}

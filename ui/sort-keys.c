// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/sort-keys.h"

#include <strings.h>

#include "ui/format.h"
#include "util/base/text.h"

#define DEFAULT_ORDER "comm,dso,symbol"
#define DEFAULT_BRANCH_ORDER "comm,dso_from,symbol_from,symbol_to,cycles"

/* As in perf, a name may be cut short, and then means the first that it begins. */
static const struct sort_key keys[MAX_SORT_KEYS] = {
	{ "pid", "    Pid:Command", "Thread", KEY_THREAD, PRIORITY_HIGH, TALLY_THREAD, false,
	  false },
	{ "comm", "Command", "Command", KEY_COMM, PRIORITY_LOW, TALLY_COMM, false, false },
	{ "dso", "Shared Object", "Object", KEY_BINARY, PRIORITY_MEDIUM, 0, false, false },
	{ "symbol", "Symbol", "Symbol", KEY_SYMBOL, PRIORITY_ESSENTIAL, 0, false, false },
	{ "cpu", "CPU", "CPU", KEY_CPU, PRIORITY_HIGH, TALLY_CPU, false, false },
	{ "srcline", "Source:Line", "Line", KEY_LINE, PRIORITY_ESSENTIAL, 0, false, false },
	{ "dso_from", "Source Shared Object", "From Object", KEY_BINARY, PRIORITY_MEDIUM, 0, true,
	  true },
	{ "dso_to", "Target Shared Object", "To Object", KEY_BINARY, PRIORITY_MEDIUM, 0, true,
	  false },
	{ "symbol_from", "Source Symbol", "From", KEY_SYMBOL, PRIORITY_ESSENTIAL, 0, true, true },
	{ "symbol_to", "Target Symbol", "To", KEY_SYMBOL, PRIORITY_ESSENTIAL, 0, true, false },
	{ "mispredict", "Branch Mispredicted", "Miss", KEY_MISPREDICT, PRIORITY_HIGH,
	  TALLY_MISPREDICT, true, false },
	{ "cycles", "Basic Block Cycles", "Cycles", KEY_CYCLES, PRIORITY_HIGH, TALLY_CYCLES, true,
	  false },
	{ "srcline_from", "From Source:Line", "From Line", KEY_LINE, PRIORITY_ESSENTIAL, 0, true,
	  true },
	{ "srcline_to", "To Source:Line", "To Line", KEY_LINE, PRIORITY_ESSENTIAL, 0, true, false },
};

static const char unsupported_keys[] =
	" abort addr addr_from addr_to blocked cgroup cgroup_id code_page_size data_page_size"
	" dcacheline dso_daddr dso_size in_tx ins_lat ipc_lbr local_ins_lat local_p_stage_cyc"
	" local_weight locked mem overhead_guest_sys overhead_guest_us"
	" overhead_sys overhead_us p_stage_cyc parent phys_daddr simd snoop socket srcfile"
	" symbol_daddr symbol_iaddr symbol_size symoff time tlb trace transaction type typeoff"
	" weight ";

static int refuse_key(const char *name, struct error *err)
{
	const char *found = strstr(unsupported_keys, name);
	const char *names[MAX_SORT_KEYS];

	for (; found; found = strstr(found + 1, name)) {
		if (found[-1] == ' ' && found[strlen(name)] == ' ')
			return error_set(err, "perf's sort key '%s' is not supported", name);
	}
	for (size_t i = 0; i < MAX_SORT_KEYS; i++)
		names[i] = keys[i].name;
	return error_unknown_name(err, "sort key", name, names, MAX_SORT_KEYS);
}

static void add_key(struct sort_order *order, const struct sort_key *key)
{
	for (size_t i = 0; i < order->nr; i++) {
		if (order->keys[i] == key)
			return;
	}
	order->keys[order->nr++] = key;
	order->tally_fields |= key->tally_field;
	if (key->needs_branches && !order->branch_key)
		order->branch_key = key;
}

const struct sort_key *sort_key_find(const char *name)
{
	for (const struct sort_key *key = keys; key < keys + MAX_SORT_KEYS; key++) {
		if (!strncasecmp(key->name, name, strlen(name)))
			return key;
	}
	return NULL;
}

static int add_named(struct sort_order *order, const char *name, struct error *err)
{
	const struct sort_key *key = sort_key_find(name);

	if (key)
		add_key(order, key);
	else if (!strcmp(name, "sample"))
		order->show_samples = true;
	else if (!strcmp(name, "period"))
		order->show_period = true;
	else if (strcmp(name, "overhead") != 0 && strcmp(name, "overhead_children") != 0)
		return refuse_key(name, err);
	return 0;
}

int sort_order_parse(struct sort_order *order, const char *text, bool branches, struct error *err)
{
	struct arena arena = { 0 };
	string_vec names = { 0 };
	int ret = 0;

	*order = (struct sort_order){ 0 };
	if (!text || *text == '+')
		text_split(&arena, branches ? DEFAULT_BRANCH_ORDER : DEFAULT_ORDER, ",", &names);
	if (text)
		text_split(&arena, text + (*text == '+'), ", ", &names);
	for (size_t i = 0; i < names.nr && !ret; i++)
		ret = add_named(order, names.v[i], err);
	if (!ret && !names.nr)
		ret = error_set(err, "a key is needed, such as 'dso,symbol'");
	if (!ret && !order->nr) {
		struct sort_order figures = *order;

		sort_order_parse(order, NULL, branches, NULL);
		order->show_samples = figures.show_samples;
		order->show_period = figures.show_period;
	}
	vec_free(&names);
	arena_free(&arena);
	return ret;
}

struct column sort_key_column(const struct sort_order *order, size_t index)
{
	const struct sort_key *key = order->keys[index];

	return (struct column){ .title = key->title,
				.short_title = key->short_title,
				.priority = order->nr == 1 ? PRIORITY_ESSENTIAL : key->priority,
				.left_aligned = true,
				.elastic = key->subject != KEY_CPU && key->subject < KEY_MISPREDICT,
				.arg = index,
				.field = key->name,
				.is_key = true };
}

static char privilege_letter(struct place place, u8 cpumode)
{
	enum binary_kind kind;

	if (place.binary) {
		kind = binary_kind(place.binary);
		return kind == BINARY_KERNEL || kind == BINARY_MODULE ? 'k' : '.';
	}
	if (cpumode && cpumode <= PERF_RECORD_MISC_GUEST_USER)
		return " k.Hgu"[cpumode];
	return place.address >> 63 ? 'k' : '.';
}

void sort_key_print_level(struct place place, u8 cpumode, struct out *out)
{
	out_char(out, '[');
	out_char(out, privilege_letter(place, cpumode));
	out_str(out, "] ");
}

static void print_symbol(struct place place, const struct symbol *symbol, u8 cpumode,
			 enum name_style names, struct out *out)
{
	sort_key_print_level(place, cpumode, out);
	if (symbol) {
		format_name(out,
			    (names == NAMES_VERBOSE ? symbol_signature : symbol_name)(place.binary,
										      symbol),
			    names != NAMES_SHORT);
	} else if (place.address) {
		out_str(out, "0x");
		out_hex(out, place.address, 16, '0');
	} else {
		out_repeat(out, '0', 16);
	}
}

static void print_line(struct place place, struct out *out)
{
	if (!place.binary) {
		out_str(out, "??:0");
	} else if (format_source_line(out, place)) {
		return;
	} else if (place_symbol(place)) {
		format_symbol_offset(out, place);
	} else {
		out_text(out, binary_label(place.binary));
		out_char(out, '[');
		out_hex(out, place.address, 0, ' ');
		out_char(out, ']');
	}
}

static void print_number(u64 value, bool known, int digits, struct out *out)
{
	if (known)
		out_dec(out, value, digits, '0');
	else
		out_char(out, '-');
}

void sort_key_print(const struct sort_key *key, const struct tally_key *tally,
		    const struct symbol *symbol, enum name_style names, struct out *out)
{
	static const char *const predictions[] = { "N/A", "N", "Y" };
	struct place place = sort_key_place(key, tally);

	switch (key->subject) {
	case KEY_COMM:
		out_text(out, tally->comm ?: "[unknown]");
		break;
	case KEY_THREAD:
		out_printf(out, "%7d:", tally->thread ? (int)tally->thread->tid : -1);
		out_text(out, tally->thread ? tally->thread->comm : "[unknown]");
		break;
	case KEY_CPU:
		print_number(tally->cpu, tally->cpu != NO_CPU, 3, out);
		break;
	case KEY_BINARY:
		out_text(out, names == NAMES_VERBOSE && place.binary ? binary_path(place.binary) :
								       binary_label(place.binary));
		break;
	case KEY_SYMBOL:
		print_symbol(place, symbol, tally->cpumode, names, out);
		break;
	case KEY_LINE:
		print_line(place, out);
		break;
	case KEY_MISPREDICT:
		out_str(out, predictions[tally->prediction]);
		break;
	case KEY_CYCLES:
		print_number(tally->cycles, tally->cycles, 0, out);
		break;
	}
}

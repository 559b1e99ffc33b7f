// SPDX-License-Identifier: GPL-2.0-or-later
/* From an event's name and terms to the kernel's type and config, on each PMU that has it. */
#include "util/base/text.h"
#include "util/record/event-names.h"
#include "util/record/hardware.h"
#include "util/record/number-list.h"
#include "util/record/plan.h"
#include "util/record/tracepoint.h"
#include "util/record/vendor.h"

static bool is_hybrid(const struct plan *plan)
{
	return plan->pmus.nr_cores > 1;
}

static struct planned_event *add_event(struct plan *plan, const struct event_spec *spec,
				       const struct pmu *pmu, u32 type, u64 config)
{
	struct planned_event *event = vec_add(plan);
	bool generic = type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;

	event->spec = *spec;
	event->pmu = pmu;
	event->on_core = pmu ? pmu->is_core : generic || type == PERF_TYPE_RAW;
	event->attr.type = type;
	event->attr.config = config;
	if (generic && pmu && is_hybrid(plan))
		event->attr.config |= (u64)pmu->type << PERF_PMU_TYPE_SHIFT;
	return event;
}

/* Where one name stands for events on several PMUs, the file tells them apart. */
static void name_after_pmu(struct plan *plan, struct planned_event *event)
{
	struct event_spec *spec = &event->spec;

	if (spec->renamed)
		spec->name = arena_printf(&plan->arena, "%s/%s/", event->pmu->name, spec->name);
	else if (!strchr(spec->name, '/'))
		spec->name = arena_printf(&plan->arena, "%s/%s/%s", event->pmu->name, spec->base,
					  spec->modifiers.letters);
}

static u64 *config_word(struct perf_event_attr *attr, const char *name, size_t len)
{
	static const char *const names[] = { "config", "config1", "config2", "config3" };
	u64 *const words[] = { &attr->config, &attr->config1, &attr->config2, &attr->config3 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (len == strlen(names[i]) && !strncmp(name, names[i], len))
			return words[i];
	return NULL;
}

/* @format is like "config:0-7,32-35": the value's bits go there, from the lowest up. */
static int set_field(struct perf_event_attr *attr, const char *name, const char *format, u64 value,
		     struct error *err)
{
	size_t len = strcspn(format, ":");
	u64 *word = config_word(attr, format, len);
	u32_vec bits = { 0 };
	int ret = 0;

	if (!word || !format[len] || number_list_parse(format + len + 1, 63, &bits, NULL) < 0)
		ret = error_set(err, "sysfs gives '%s' the unknown format '%s'", name, format);
	else if (bits.nr < 64 && value >> bits.nr)
		ret = error_set(err, "'%s' can be at most %#" PRIx64, name, BIT(bits.nr) - 1);
	for (size_t i = 0; !ret && i < bits.nr; i++)
		*word = (*word & ~BIT(bits.v[i])) | (value >> i & 1) << bits.v[i];
	vec_free(&bits);
	return ret;
}

static int unknown_vendor_name(const struct plan *plan, const char *name, struct error *err)
{
	if (!plan->pmus.nr_cores) {
		plan_explain_no_pmu(err);
		return HARDWARE_REFUSED;
	}
	return error_set(
		err,
		"libpfm4 knows no event '%s' for this kind of core, which may be newer than it; check the name, or give its code, as in %s/event=0xc4,umask=0x20/",
		name, is_hybrid(plan) ? "cpu_core" : "cpu");
}

static int unknown_term(struct plan *plan, const struct pmu *pmu, struct event_term term,
			struct error *err)
{
	string_vec names = { 0 };

	if (pmu && pmu->is_core && strchr(term.name, '.'))
		return unknown_vendor_name(plan, term.name, err);
	if (pmu)
		pmu_list(&plan->pmus, pmu, "format", &names);
	if (pmu && !term.value)
		pmu_list(&plan->pmus, pmu, "events", &names);
	vec_push(&names, "period");
	vec_push(&names, "freq");
	vec_push(&names, "name");
	vec_push(&names, "branch_type");
	error_unknown_name(err, "term", term.name, names.v, names.nr);
	vec_free(&names);
	return -1;
}

static int apply_term(struct plan *plan, struct planned_event *event, struct event_term term,
		      struct error *err)
{
	const char *format = event->pmu ? pmu_read(&plan->pmus, event->pmu, "format", term.name) :
					  NULL;
	u64 *word = config_word(&event->attr, term.name, strlen(term.name));
	u64 value = 1;

	if (!word && !format)
		return unknown_term(plan, event->pmu, term, err);
	if (term.value && !parse_u64(term.value, &value))
		return error_set(err, "'%s' needs a number, not '%s'", term.name, term.value);
	if (format)
		return set_field(&event->attr, term.name, format, value, err);
	*word = value;
	return 0;
}

/* The terms that sysfs gives for an event's name, in any case; or NULL. */
static const char *find_alias(struct plan *plan, const struct pmu *pmu, const char *name)
{
	const char *terms = NULL;
	string_vec names = { 0 };

	pmu_list(&plan->pmus, pmu, "events", &names);
	vec_for_each(known, &names)
		if (!strcasecmp(*known, name))
			terms = pmu_read(&plan->pmus, pmu, "events", *known);
	vec_free(&names);
	return terms;
}

static int apply_alias(struct plan *plan, struct planned_event *event, const char *terms,
		       struct error *err)
{
	for (char *rest = arena_strdup(&plan->arena, terms); rest;) {
		char *value = strsep(&rest, ",");
		const char *name = strsep(&value, "=");

		/* "?" is for the user to fill in. */
		if ((value && *value == '?') || !strcmp(name, "period"))
			continue;
		if (apply_term(plan, event, (struct event_term){ name, value }, err) < 0)
			return -1;
	}
	return 0;
}

static bool apply_vendor_name(struct planned_event *event, const char *name)
{
	struct vendor_event found;

	if (!vendor_event_lookup(name, event->pmu, &found))
		return false;
	if (!event->pmu)
		event->attr.type = found.type;
	event->attr.config = found.config;
	event->attr.config1 = found.config1;
	event->attr.config2 = found.config2;
	return true;
}

/* A term without a value may name an event. Gives 1 if it did. */
static int apply_event_name(struct plan *plan, struct planned_event *event, const char *name,
			    struct error *err)
{
	const struct pmu *pmu = event->pmu;
	const char *alias = find_alias(plan, pmu, name);
	u64 config;
	u32 type;

	if (alias)
		return apply_alias(plan, event, alias, err) ?: 1;
	if (pmu_read(&plan->pmus, pmu, "format", name))
		return 0;
	if (!event_name_lookup(name, &type, &config) || type == PERF_TYPE_SOFTWARE)
		return pmu->is_core && apply_vendor_name(event, name);
	if (type != PERF_TYPE_RAW && !pmu->is_core)
		return 0;
	if (type != PERF_TYPE_RAW) {
		event->attr.type = type;
		config |= is_hybrid(plan) ? (u64)pmu->type << PERF_PMU_TYPE_SHIFT : 0;
	}
	event->attr.config = config;
	return 1;
}

static int apply_terms(struct plan *plan, struct planned_event *event, struct error *err)
{
	const struct event_spec *spec = &event->spec;

	for (const struct event_term *term = spec->terms;
	     term && term < spec->terms + spec->nr_terms; term++) {
		int named = term->value || !event->pmu ?
				    0 :
				    apply_event_name(plan, event, term->name, err);

		if (named < 0 || (!named && apply_term(plan, event, *term, err) < 0))
			return error_prefix(err, "%s", spec->name);
	}
	return 0;
}

static const struct pmu *raw_pmu(const struct plan *plan)
{
	for_each_core_pmu(pmu, &plan->pmus) if (pmu->type == PERF_TYPE_RAW) return pmu;
	return NULL;
}

/* A raw code means something on one kind of core only, which as in perf is the big one. */
static struct planned_event *add_raw(struct plan *plan, const struct event_spec *spec, u64 config)
{
	struct planned_event *event = add_event(plan, spec, raw_pmu(plan), PERF_TYPE_RAW, config);

	if (is_hybrid(plan) && event->pmu)
		name_after_pmu(plan, event);
	return event;
}

static void resolve_generic(struct plan *plan, const struct event_spec *spec)
{
	if (spec->type == PERF_TYPE_RAW) {
		add_raw(plan, spec, spec->config);
	} else if (spec->type == PERF_TYPE_SOFTWARE || !is_hybrid(plan)) {
		add_event(plan, spec, NULL, spec->type, spec->config);
	} else {
		for_each_core_pmu(pmu, &plan->pmus)
			name_after_pmu(plan, add_event(plan, spec, pmu, spec->type, spec->config));
	}
}

static bool resolve_vendor(struct plan *plan, const struct event_spec *spec)
{
	struct planned_event found = { 0 }, *event;
	const struct pmu *owner = NULL;
	size_t first = plan->nr;

	for_each_core_pmu(pmu, &plan->pmus)
	{
		if (!apply_vendor_name(add_event(plan, spec, pmu, pmu->type, 0), spec->base))
			plan->nr--;
		else if (is_hybrid(plan))
			name_after_pmu(plan, vec_last(plan));
	}
	if (plan->nr > first)
		return true;
	if (!apply_vendor_name(&found, spec->base))
		return false;
	vec_for_each(pmu, &plan->pmus)
		if (pmu->type == found.attr.type)
			owner = pmu;
	event = add_event(plan, spec, owner, found.attr.type, 0);
	event->attr = found.attr;
	return true;
}

static int unknown_event(struct plan *plan, const struct event_spec *spec, struct error *err)
{
	/* The software engine has these. */
	bool portable = !strcmp(spec->base, "mem-loads") || !strcmp(spec->base, "mem-stores") ||
			vendor_event_is_taken_branches(spec);
	string_vec names = { 0 };

	if (!plan->pmus.nr_cores && (portable || starts_with(spec->name, "cpu/"))) {
		plan_explain_no_pmu(err);
		return HARDWARE_REFUSED;
	}
	if (portable) {
		error_format(err, "this CPU has no event '%s'", spec->base);
		return HARDWARE_REFUSED;
	}
	if (spec->kind != EVENT_PMU && strchr(spec->base, '.'))
		return unknown_vendor_name(plan, spec->base, err);
	if (spec->kind != EVENT_PMU)
		event_names_list(&names);
	vec_for_each(pmu, &plan->pmus) {
		if (spec->kind == EVENT_PMU)
			vec_push(&names, pmu->name);
		else
			pmu_list(&plan->pmus, pmu, "events", &names);
	}
	error_unknown_name(err, spec->kind == EVENT_PMU ? "PMU" : "event", spec->base, names.v,
			   names.nr);
	vec_free(&names);
	return -1;
}

static int resolve_named(struct plan *plan, const struct event_spec *spec, struct error *err)
{
	size_t first = plan->nr;

	vec_for_each(pmu, &plan->pmus) {
		const char *alias = find_alias(plan, pmu, spec->base);

		if (alias &&
		    apply_alias(plan, add_event(plan, spec, pmu, pmu->type, 0), alias, err) < 0)
			return error_prefix(err, "%s", spec->name);
	}
	for (size_t i = first; i < plan->nr; i++)
		if (plan->nr - first > 1 || (is_hybrid(plan) && plan->v[i].on_core))
			name_after_pmu(plan, &plan->v[i]);
	return plan->nr > first || resolve_vendor(plan, spec) ? 0 : unknown_event(plan, spec, err);
}

static int resolve_tracepoints(struct plan *plan, const struct event_spec *spec, struct error *err)
{
	const char *letters = spec->modifiers.letters;
	tracepoint_vec found = { 0 };
	int ret = tracepoints_find(spec->base, &plan->arena, &found, err);

	vec_for_each(point, &found) {
		struct event_spec *added =
			&add_event(plan, spec, NULL, PERF_TYPE_TRACEPOINT, point->id)->spec;

		added->base = point->name;
		if (!spec->renamed)
			added->name = arena_printf(&plan->arena, "%s%s%s", point->name,
						   *letters ? ":" : "", letters);
	}
	vec_free(&found);
	/* EVENT:UMASK, in libpfm's way, looks like a tracepoint. */
	return ret < 0 && resolve_vendor(plan, spec) ? 0 : ret;
}

static int resolve_event(struct plan *plan, const struct event_spec *spec, struct error *err)
{
	const struct pmu *pmu = spec->kind == EVENT_PMU ? pmus_find(&plan->pmus, spec->base) : NULL;
	size_t first = plan->nr;
	int ret = 0;

	if (pmu)
		add_event(plan, spec, pmu, pmu->type, 0);
	else if (spec->kind == EVENT_GENERIC)
		resolve_generic(plan, spec);
	else if (spec->kind == EVENT_TRACEPOINT && !vendor_event_is_taken_branches(spec))
		ret = resolve_tracepoints(plan, spec, err);
	else
		ret = resolve_named(plan, spec, err);
	for (size_t i = first; i < plan->nr && !ret; i++)
		ret = apply_terms(plan, &plan->v[i], err);
	return ret;
}

static const struct pmu *core_of(const struct planned_event *event)
{
	return event->on_core ? event->pmu : NULL;
}

/* Appends a group of the @members that can run with @pmu. */
static void add_group(struct plan *plan, const struct planned_event *members, size_t nr,
		      const struct pmu *pmu)
{
	size_t leader = plan->nr;

	for (size_t i = 0; i < nr; i++) {
		if (pmu && core_of(&members[i]) && members[i].pmu != pmu)
			continue;
		vec_push(plan, members[i]);
		vec_last(plan)->spec.leader = leader;
		vec_last(plan)->spec.group_name = plan->nr - 1 == leader ?
							  members->spec.group_name :
							  NULL;
		vec_last(plan)->pmu = members[i].pmu ?: pmu;
	}
}

/* A group cannot span core PMUs, so it is split; its other members are in each part. */
static void regroup(struct plan *plan, size_t first)
{
	size_t nr = plan->nr - first;
	struct planned_event *members = xmemdup(plan->v + first, nr * sizeof(*members));

	plan->nr = first;
	for_each_core_pmu(pmu, &plan->pmus)
	{
		bool used = false;

		for (size_t i = 0; i < nr; i++)
			used |= core_of(&members[i]) == pmu;
		if (used && is_hybrid(plan))
			add_group(plan, members, nr, pmu);
	}
	if (plan->nr == first)
		add_group(plan, members, nr, NULL);
	free(members);
}

int plan_resolve(struct plan *plan, const struct event_list *specs, struct error *err)
{
	for (size_t at = 0; at < specs->nr;) {
		const struct event_spec *leader = &specs->v[at];
		size_t first = plan->nr;

		for (; at < specs->nr && specs->v[at].leader == leader->leader; at++) {
			int ret = resolve_event(plan, &specs->v[at], err);

			if (ret)
				return ret;
		}
		for (size_t i = first; i < plan->nr; i++)
			plan->v[i].spec.leader = i;
		if (leader->in_group)
			regroup(plan, first);
	}
	return 0;
}

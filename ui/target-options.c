// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/target-options.h"

#include "ui/cli.h"
#include "util/record/number-list.h"
#include "util/record/pmu.h"

#define MAX_PID (4 << 20)

int target_parse_events(const struct option *option, const char *arg, bool negated,
			struct error *err)
{
	return events_parse(option->value, arg, err);
}

int target_parse_tasks(const struct option *option, const char *arg, bool negated,
		       struct error *err)
{
	const u32_vec *tasks = option->value;

	if (number_list_parse(arg, MAX_PID, option->value, err) < 0)
		return -1;
	return tasks->v[0] ? 0 : error_set(err, "0 is no process");
}

int target_parse_cpus(const struct option *option, const char *arg, bool negated, struct error *err)
{
	return number_list_parse(arg, MAX_CPU, option->value, err);
}

int region_parse_delay(const struct option *option, const char *arg, bool negated,
		       struct error *err)
{
	return control_parse_delay(option->value, arg, err);
}

void target_check(const struct record_request *request)
{
	if (request_attaches(request) && request_watches_cpus(request))
		cli_usage_error("-p and -t do not go with -a or -C");
	if (request->all_user && request->all_kernel)
		cli_usage_error("--all-user and --all-kernel exclude each other");
}

static void tell_news(const char *news)
{
	cli_message("%s", news);
}

int region_open(struct control *control, bool quiet, struct error *err)
{
	control->tell = quiet ? NULL : tell_news;
	return control_open(control, err);
}

void target_free(struct record_request *request)
{
	events_free(&request->events);
	vec_free(&request->pids);
	vec_free(&request->tids);
	vec_free(&request->cpus);
	control_close(request->control);
}

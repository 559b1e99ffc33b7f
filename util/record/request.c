// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/request.h"

#include "util/record/number-list.h"
#include "util/record/proc.h"

int request_list_threads(const struct record_request *request, u32_vec *tasks, struct error *err)
{
	vec_for_each(pid, &request->pids) {
		long process = proc_status_number(*pid, "Tgid");

		if (process < 0 || proc_list_threads(*pid, tasks, NULL) < 0)
			return error_set(err, "there is no process %u", *pid);
		if (process != *pid)
			return error_set(err, "%u is a thread of process %ld: use -t %u or -p %ld",
					 *pid, process, *pid, process);
	}
	vec_for_each(tid, &request->tids) {
		long process = proc_status_number(*tid, "Tgid");

		if (process < 0)
			return error_set(err, "there is no thread %u", *tid);
		if (!number_list_has(&request->pids, process))
			vec_push(tasks, *tid);
	}
	return 0;
}

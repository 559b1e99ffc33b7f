/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pre-aggregated inputs of the profile-guided optimisers, each for one binary. */
#ifndef BRPERF_EXPORT_PGO_H
#define BRPERF_EXPORT_PGO_H

#include "util/profile/profile.h"

/* What each tool takes for an address outside the binary. */
#define LLVM_OUTSIDE 1
#define BOLT_OUTSIDE 0

/*
 * The busiest binary that the filters leave: one of @supplied if there is one, or else a program
 * rather than a library. NULL if there is none, or if its file is not at hand.
 */
struct binary *pgo_choose_binary(const struct profile_event *event, const string_vec *supplied,
				 struct notes *notes, struct error *err);

/* For llvm-profgen --unsymbolized-profile --use-offset=0. */
void pgo_write_llvm(const struct profile_event *event, struct binary *binary, struct out *out);
/* For perf2bolt --pa and llvm-bolt --pa. The profile needs config.details. */
void pgo_write_bolt(const struct profile_event *event, struct binary *binary, struct out *out);
/* For create_gcov --profiler=text. */
void pgo_write_autofdo(const struct profile_event *event, struct binary *binary, struct out *out);

#endif

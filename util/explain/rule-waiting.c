// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/rule.h"

#define MUCH 30 /* percent of the time */

void find_waiting(struct inquiry *inquiry)
{
	double asleep = inquiry->explanation->asleep_share;
	struct finding *finding;

	if (asleep < MUCH)
		return;
	finding = finding_add(inquiry, (struct place){ 0 }, asleep, BASIS_MEASURED);
	if (!finding)
		return;
	finding->summary = "The program is asleep for much of the time";
	add_evidence(inquiry, finding, BASIS_MEASURED, "no thread ran for %.2f s of %.2f s",
		     inquiry->explanation->seconds * asleep / 100, inquiry->explanation->seconds);
	advise(finding, "Overlap the waits with work, or with each other", NULL);
}

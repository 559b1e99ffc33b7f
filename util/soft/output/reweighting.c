// SPDX-License-Identifier: GPL-2.0-or-later
/* Expectation-maximisation, with the timer's samples as a mixture of the bursts' profiles. */
#include "util/soft/output/reweighting.h"

#include "util/base/spool.h"

#define ZONE_SIZE 64
/* More would force the same speed on code that is quick in one phase and slow in another. */
#define ROUNDS 3
/* In timer samples: they draw a zone's cost toward the mean, and its correction toward none. */
#define PRIOR_FOR_COST 2.0
#define PRIOR_FOR_CORRECTION 0.1
#define BURSTS_PER_EPOCH 16

struct saved_burst {
	float per_branch, ns;
	u32 nr_visits;
};

struct visit {
	u32 edge, times;
};

/* A stretch of code. Its work is the bytes that were run in it. */
struct zone {
	u64 key;
	double timed_ns, claimed_ns; /* by the timer, and by the bursts */
	double work, ns_per_byte;
};

/* Of an edge's range, in one zone. */
struct piece {
	u32 edge, zone, bytes;
};

struct fitted_edge {
	float cost, corrected_cost; /* of one execution */
	double count; /* while the weights are being changed */
	double claim; /* the count, if each burst ran at the speed of the costs */
};

/* The time that some bursts in a row stand for. */
struct epoch {
	double ns, fitted_ns;
};

struct fit {
	struct balance *balance;
	FILE *file;
	double sample_ns;
	HASH(struct zone) zones;
	VEC(struct piece) pieces;
	VEC(struct fitted_edge) edges;
	VEC(struct epoch) epochs;
	struct saved_burst burst;
	VEC(struct visit) visits;
};

int balance_open(struct balance *balance, struct error *err)
{
	*balance = (struct balance){ .scale = 1 };
	return spool_open(&balance->bursts, err);
}

void balance_close(struct balance *balance)
{
	spool_close(&balance->bursts);
	vec_free(&balance->factors);
}

void balance_add(struct balance *balance, const struct path *path, double per_branch, double ns)
{
	struct saved_burst burst = { (float)per_branch, (float)ns, 0 };

	vec_for_each(step, &path->steps)
		burst.nr_visits += step->edge && step->visits;
	out_bytes(&balance->bursts, &burst, sizeof(burst));
	vec_for_each(step, &path->steps) {
		struct visit visit = { step->edge_number, step->visits };

		if (step->edge && step->visits)
			out_bytes(&balance->bursts, &visit, sizeof(visit));
	}
	balance->nr++;
}

static bool load_burst(struct fit *fit)
{
	if (fread(&fit->burst, sizeof(fit->burst), 1, fit->file) != 1)
		return false;
	vec_reserve(&fit->visits, fit->burst.nr_visits);
	fit->visits.nr = fread(fit->visits.v, sizeof(*fit->visits.v), fit->burst.nr_visits,
			       fit->file);
	return fit->visits.nr == fit->burst.nr_visits;
}

static void cut_into_zones(struct fit *fit, const struct evidence *evidence)
{
	vec_for_each(edge, &evidence->edges) {
		location_t end = edge->key.end + edge->branch_size;

		for (location_t at = edge->key.start, next; at < end; at = next) {
			struct zone *zone = hash_get(&fit->zones, at / ZONE_SIZE);

			next = MIN(ALIGN_DOWN(at, ZONE_SIZE) + ZONE_SIZE, end);
			vec_push(&fit->pieces, { fit->edges.nr, zone - fit->zones.v, next - at });
		}
		vec_push(&fit->edges, { .count = edge->count });
	}
	vec_for_each(time, &evidence->times) {
		struct zone *zone = hash_find(&fit->zones, time->key / ZONE_SIZE);

		if (zone)
			zone->timed_ns += time->ns;
	}
}

static void estimate_costs(struct fit *fit)
{
	double prior_ns = PRIOR_FOR_COST * fit->sample_ns, ns = prior_ns, work = 1;

	vec_for_each(zone, &fit->zones) {
		zone->work = zone->claimed_ns = 0;
		ns += zone->timed_ns;
	}
	vec_for_each(piece, &fit->pieces) {
		double bytes = fit->edges.v[piece->edge].count * piece->bytes;

		fit->zones.v[piece->zone].work += bytes;
		work += bytes;
	}
	vec_for_each(zone, &fit->zones)
		zone->ns_per_byte = (zone->timed_ns + prior_ns) /
				    (zone->work + prior_ns * work / ns);
	vec_for_each(edge, &fit->edges)
		*edge = (struct fitted_edge){ 0 };
	vec_for_each(piece, &fit->pieces)
		fit->edges.v[piece->edge].cost +=
			(float)(fit->zones.v[piece->zone].ns_per_byte * piece->bytes);
}

static double cost_of_burst(const struct fit *fit, bool corrected)
{
	double ns = 0;

	vec_for_each(visit, &fit->visits) {
		const struct fitted_edge *edge = &fit->edges.v[visit->edge];

		ns += (double)visit->times * (corrected ? edge->corrected_cost : edge->cost);
	}
	return ns;
}

static bool claim_time(struct fit *fit)
{
	rewind(fit->file);
	vec_for_each(factor, &fit->balance->factors) {
		double per_visit;

		if (!load_burst(fit))
			return false;
		per_visit = fit->visits.nr ? fit->burst.ns * *factor / cost_of_burst(fit, false) :
					     0;
		vec_for_each(visit, &fit->visits)
			fit->edges.v[visit->edge].claim += per_visit * visit->times;
	}
	return true;
}

static void correct_costs(struct fit *fit)
{
	double prior_ns = PRIOR_FOR_CORRECTION * fit->sample_ns;

	vec_for_each(piece, &fit->pieces) {
		struct zone *zone = &fit->zones.v[piece->zone];

		zone->claimed_ns += fit->edges.v[piece->edge].claim * piece->bytes *
				    zone->ns_per_byte;
	}
	vec_for_each(piece, &fit->pieces) {
		const struct zone *zone = &fit->zones.v[piece->zone];
		double correction = (zone->timed_ns + prior_ns) / (zone->claimed_ns + prior_ns);

		fit->edges.v[piece->edge].corrected_cost +=
			(float)(zone->ns_per_byte * piece->bytes * correction);
	}
}

static struct epoch *epoch_of(const struct fit *fit, const float *factor)
{
	return &fit->epochs.v[(factor - fit->balance->factors.v) / BURSTS_PER_EPOCH];
}

static bool weigh_anew(struct fit *fit)
{
	rewind(fit->file);
	fit->epochs.nr = 0;
	vec_extend(&fit->epochs, fit->balance->nr / BURSTS_PER_EPOCH + 1);
	vec_for_each(factor, &fit->balance->factors) {
		if (!load_burst(fit))
			return false;
		if (fit->visits.nr)
			*factor *= (float)(cost_of_burst(fit, true) / cost_of_burst(fit, false));
		epoch_of(fit, factor)->ns += fit->burst.ns;
		epoch_of(fit, factor)->fitted_ns += fit->burst.ns * *factor;
		vec_for_each(visit, &fit->visits)
			fit->edges.v[visit->edge].count += (double)fit->burst.per_branch * *factor *
							   visit->times;
	}
	return true;
}

/* Each epoch's share is known. Where phases share code at unequal costs, the fit would drift. */
static void restore_epochs(struct fit *fit)
{
	struct epoch all = { 0 };

	vec_for_each(epoch, &fit->epochs) {
		all.ns += epoch->ns;
		all.fitted_ns += epoch->fitted_ns;
	}
	vec_for_each(factor, &fit->balance->factors) {
		const struct epoch *epoch = epoch_of(fit, factor);

		if (epoch->fitted_ns)
			*factor *= (float)(epoch->ns / all.ns * all.fitted_ns / epoch->fitted_ns);
	}
}

static bool run_rounds(struct fit *fit)
{
	for (u32 burst = 0; burst < fit->balance->nr; burst++)
		vec_push(&fit->balance->factors, 1);
	for (int round = 0; round < ROUNDS; round++) {
		if (round)
			restore_epochs(fit);
		estimate_costs(fit);
		if (!claim_time(fit))
			return false;
		correct_costs(fit);
		if (!weigh_anew(fit))
			return false;
	}
	return true;
}

static void take_counts(const struct fit *fit, struct evidence *evidence)
{
	double before = 0, after = 0;

	vec_for_each(edge, &evidence->edges) {
		before += edge->count;
		edge->count = fit->edges.v[edge - evidence->edges.v].count;
		after += edge->count;
	}
	fit->balance->scale = before ? after / before : 1;
}

void balance_fit(struct balance *balance, struct evidence *evidence)
{
	struct fit fit = { .balance = balance };

	if (!balance->nr || !evidence->user_ns)
		return;
	fit.file = spool_read_back(&balance->bursts, NULL);
	if (!fit.file)
		return;
	fit.sample_ns = evidence->user_ns / (double)evidence->timer_samples;
	cut_into_zones(&fit, evidence);
	if (run_rounds(&fit))
		take_counts(&fit, evidence);
	else
		vec_free(&balance->factors);
	fclose(fit.file);
	hash_free(&fit.zones);
	vec_free(&fit.pieces);
	vec_free(&fit.edges);
	vec_free(&fit.epochs);
	vec_free(&fit.visits);
}

/*
 * The old sampling hardware on today's: AMD's IBS, Intel's PEBS, and Nehalem's branch records
 * (LBR). After pmu_prepare, all of this is safe in a signal handler. What the contract needs of it
 * is in pmu.h.
 */
#pragma once

#include "pmu/model.h"
#include "pmu/pmu.h"

/* ibs.c */

#define IBS_PERIOD_UNIT 16
#define IBS_OP_VALUES   7

/* Adds the model's IBS registers, if this host has IBS. */
void ibs_offer(struct pmu_registers *registers);

/* NULL if the model has no such unit. */
const struct ibs_unit *ibs_unit_of_pmc(unsigned pmc);

/* The unit that pfm_dispatch_events gives, or NULL. */
const struct ibs_unit *ibs_unit_for(bool is_op);
regmask ibs_pmds(const struct ibs_unit *unit);

/* The control value that enables a unit. The option is a random period, or counting micro-ops. */
uint64_t ibs_control(const struct ibs_unit *unit, uint64_t period, bool option);

/* Clears a control value's status bits. Refuses what this host or process cannot sample. */
int ibs_accept(const struct ibs_unit *unit, uint64_t *control);
bool ibs_event(const struct ibs_unit *unit, uint64_t control, struct host_event *event);

/* pebs.c */

#define PEBS_LATENCY_SHIFT 32 /* in PMC17, from a counter's own bit */
#define PEBS_LEAST_LATENCY 3
#define PEBS_MOST_LATENCY  0xffff

/* Refuses a model or a host that has no PEBS. */
int pebs_check(void);

/* The same, for a new buffer. The engine's lock must be held. */
int pebs_prepare(void);

/* What the load-latency event counts. False unless pebs_prepare has found that. */
bool pebs_latency_event(uint64_t select, struct host_event *event);

/* Gives a select's event in its precise form, or refuses. The latency is PMC18's. */
int pebs_event(uint64_t select, uint64_t latency, struct host_event *event);

/* lbr.c */

#define LBR_NOT_KERNEL UINT64_C(0x1)
#define LBR_NOT_USER   UINT64_C(0x2)

/* Adds the model's LBR registers, if this host records branches. */
void lbr_offer(struct pmu_registers *registers);

/* The branch_sample_type for a value of PMC30, or 0 if that suppresses every branch. */
uint64_t lbr_sample_type(uint64_t filter);

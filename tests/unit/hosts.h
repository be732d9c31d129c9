/* For cases that look at pmu/ and events/ on a scripted machine. */
#pragma once

#include "cases.h"
#include "output.h"
#include "scripted.h"

#include "pmu/pmu.h"

#define ON(name, variables) CASE_WITH(name, .env = "PFMCOMPAT_MAP= " variables)
#define PLAIN(name)         ON(name, "")

/* Variables under which every event dispatches. */
#define ANYTHING "PFMCOMPAT_MAP=*=page-faults PFMCOMPAT_LOG=quiet "

#define USER   UINT64_C(0x510000)
#define KERNEL UINT64_C(0x520000)
#define BOTH   UINT64_C(0x530000)

/* scripted_use, and then pmu_prepare for a program that knows its model, or pfm_initialize. */
void prepare_on(const struct scripted_machine *machine);
void initialise_on(const struct scripted_machine *machine);

#define CPU(vendor, family, model)                                                                 \
    "vendor_id\t: " vendor "\ncpu family\t: " #family "\nmodel\t: " #model

/* prepare_on for an x86 machine, with another /proc/cpuinfo unless that is NULL. */
void prepare_as(const struct scripted_machine *machine, const char *cpuinfo);

/* A Neoverse whose sysfs lists a few events. */
struct scripted_machine *use_arm(void);

/* libpfm4 has the x86 tables only where it is built for x86. */
void need_x86_tables(void);

/* What a value of PMC0 counts. It must be accepted. */
struct host_event counted_by(uint64_t value);
struct host_event counted_as(const char *name);

int try_pmc(unsigned pmc, uint64_t value);
int try_name(const char *name, unsigned pmd);

void assert_event(struct kernel_event event, uint32_t type, uint64_t config);
void assert_raw(uint64_t old_code, uint64_t config);
void assert_refused(uint64_t old_code, const char *why);
void assert_last_error(const char *part);

/* The steps of an old program, by the version 2 calls alone. Each asserts that it succeeds. */
#pragma once

#include "workload.h"

#include <perfmon/perfmon.h>
#include <perfmon/perfmon_dfl_smpl.h>

#define PMC_USER   (UINT64_C(1) << 16)
#define PMC_KERNEL (UINT64_C(1) << 17)
#define PMC_ENABLE (UINT64_C(1) << 22)

/* The counters among the PMDs of amd64 and the Intel models. IBS and LBR have the others. */
#define COUNTER_PMDS UINT64_C(0x7000f)

#define BIT(n)         (UINT64_C(1) << (n))
#define PERIOD(events) (UINT64_C(0) - (uint64_t)(events))
#define HEADER_SIZE    sizeof(pfm_dfl_smpl_hdr_t)
#define ENTRY_SIZE     sizeof(pfm_dfl_smpl_entry_t)

int new_context(uint32_t flags);
int new_sampling_context(uint32_t flags, uint64_t buffer_size);

/* The size of a buffer that is full at `entries` entries of `values` PMD values each. */
uint64_t buffer_size_for(unsigned entries, unsigned values);
uint64_t min_buffer_space(void);

/* PROT_READ and MAP_PRIVATE, as old programs map it. */
const volatile pfm_dfl_smpl_hdr_t *map_buffer(int fd, uint64_t size);
void unmap_buffer(const volatile pfm_dfl_smpl_hdr_t *header);

/* In a buffer whose entries all have `values` values. */
const pfm_dfl_smpl_entry_t *entry_at(const volatile pfm_dfl_smpl_hdr_t *header, uint64_t index,
                                     unsigned values);
const uint64_t *values_of(const pfm_dfl_smpl_entry_t *entry);

/* The PMC value that counts `event` in user mode. Skips the case if the machine cannot. */
uint64_t pmc_counting(enum event event);

void write_pmc(int fd, unsigned set, unsigned pmc, uint64_t value);
void write_pmd(int fd, pfarg_pmd_t pmd);

/* A PMD whose value and both reset values are -period, and that notifies. */
pfarg_pmd_t sampling_pmd(unsigned pmd, uint64_t period);

/* Writes `pmd` and the PMC of the same number and set. The other two are for set 0. */
void program(int fd, enum event event, pfarg_pmd_t pmd);
void program_counter(int fd, unsigned pmd, enum event event);
void program_sampler(int fd, unsigned pmd, enum event event, uint64_t period);

int try_load(int fd, pid_t target);
void load_and_start(int fd, pid_t target);

pfarg_pmd_t read_pmd(int fd, unsigned set, unsigned pmd);
uint64_t pmd_value(int fd, unsigned pmd);

void create_set(int fd, unsigned set, uint32_t flags, uint64_t timeout);
pfarg_setinfo_t set_info(int fd, unsigned set);

bool has_message(int fd);
/* Waits for the next message, which must be of this type. */
pfarg_ovfl_msg_t next_message(int fd, uint32_t type);

/* O_ASYNC and F_SETOWN; and F_SETSIG unless `signal` is 0. */
void request_signal(int fd, pid_t owner, int signal);

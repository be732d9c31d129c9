/* What the preloaded stub asks of the library, so that the settings are read in one place. */
#pragma once

struct emulation_info {
    const char *forced_pmu; /* the LIBPFM_FORCE_PMU of the current model */
    int version;            /* of the interface: 2 or 3 */
};

/* 0, or a refusal of the settings. */
int pfmc_private_emulation_info(struct emulation_info *info);

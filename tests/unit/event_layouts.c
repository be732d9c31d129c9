/* Old binaries have these layouts built in, so a change to any of them must not compile. */
#include <perfmon/perfmon_pebs_core_smpl.h>
#include <perfmon/perfmon_pebs_p4_smpl.h>
#include <perfmon/pfmlib_amd64.h>
#include <perfmon/pfmlib_core.h>
#include <perfmon/pfmlib_gen_ia32.h>
#include <perfmon/pfmlib_intel_nhm.h>

#define SIZE(type, size) _Static_assert(sizeof(type) == (size), "size of " #type)
#define AT(type, member, offset)                                                                   \
    _Static_assert(offsetof(type, member) == (offset), "offset of " #member " in " #type)

SIZE(pfmlib_regmask_t, 64);
SIZE(pfmlib_options_t, 4);
SIZE(pfmlib_amd64_input_param_t, 80);
AT(pfmlib_amd64_input_param_t, flags, 48);
SIZE(pfm_pebs_core_smpl_arg_t, 72);
SIZE(pfm_pebs_core_smpl_entry_t, 144);

#ifdef __LP64__
SIZE(pfmlib_event_t, 232);
AT(pfmlib_event_t, event, 0);
AT(pfmlib_event_t, plm, 4);
AT(pfmlib_event_t, flags, 8);
AT(pfmlib_event_t, unit_masks, 16);
AT(pfmlib_event_t, num_masks, 208);
AT(pfmlib_event_t, reserved, 216);

SIZE(pfmlib_reg_t, 32);
AT(pfmlib_reg_t, reg_value, 0);
AT(pfmlib_reg_t, reg_addr, 8);
AT(pfmlib_reg_t, reg_num, 16);
AT(pfmlib_reg_t, reg_alt_addr, 24);

SIZE(pfmlib_input_param_t, 118912);
AT(pfmlib_input_param_t, pfp_event_count, 0);
AT(pfmlib_input_param_t, pfp_dfl_plm, 4);
AT(pfmlib_input_param_t, pfp_flags, 8);
AT(pfmlib_input_param_t, pfp_events, 16);
AT(pfmlib_input_param_t, pfp_unavail_pmcs, 118800);
AT(pfmlib_input_param_t, reserved, 118864);

SIZE(pfmlib_output_param_t, 32832);
AT(pfmlib_output_param_t, pfp_pmc_count, 0);
AT(pfmlib_output_param_t, pfp_pmd_count, 4);
AT(pfmlib_output_param_t, pfp_pmcs, 8);
AT(pfmlib_output_param_t, pfp_pmds, 16392);
AT(pfmlib_output_param_t, reserved, 32776);

SIZE(pfmlib_core_input_param_t, 120);
AT(pfmlib_core_input_param_t, pfp_core_pebs, 80);
SIZE(pfmlib_nhm_input_param_t, 312);
AT(pfmlib_nhm_input_param_t, pfp_nhm_pebs, 256);
AT(pfmlib_nhm_input_param_t, pfp_nhm_lbr, 264);
SIZE(pfmlib_gen_ia32_input_param_t, 8224);
SIZE(pfm_pebs_core_smpl_hdr_t, 144);
SIZE(pfm_pebs_p4_smpl_hdr_t, 144);
#endif

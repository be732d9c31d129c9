/* Old binaries have these layouts built in, so a change to any of them must not compile. */
#include <perfmon/pfmcompat.h>

#define SIZE(type, size) _Static_assert(sizeof(type) == (size), "size of " #type)
#define AT(type, member, offset)                                                                   \
    _Static_assert(offsetof(type, member) == (offset), "offset of " #member " in " #type)

SIZE(pfarg_ctx_t, 64);
AT(pfarg_ctx_t, ctx_flags, 0);
AT(pfarg_ctx_t, ctx_reserved1, 4);
AT(pfarg_ctx_t, ctx_reserved3, 8);

SIZE(pfarg_pmc_t, 48);
AT(pfarg_pmc_t, reg_num, 0);
AT(pfarg_pmc_t, reg_set, 2);
AT(pfarg_pmc_t, reg_flags, 4);
AT(pfarg_pmc_t, reg_value, 8);
AT(pfarg_pmc_t, reg_reserved2, 16);

SIZE(pfarg_pmd_t, 176);
AT(pfarg_pmd_t, reg_num, 0);
AT(pfarg_pmd_t, reg_set, 2);
AT(pfarg_pmd_t, reg_flags, 4);
AT(pfarg_pmd_t, reg_value, 8);
AT(pfarg_pmd_t, reg_long_reset, 16);
AT(pfarg_pmd_t, reg_short_reset, 24);
AT(pfarg_pmd_t, reg_last_reset_val, 32);
AT(pfarg_pmd_t, reg_ovfl_switch_cnt, 40);
AT(pfarg_pmd_t, reg_reset_pmds, 48);
AT(pfarg_pmd_t, reg_smpl_pmds, 88);
AT(pfarg_pmd_t, reg_smpl_eventid, 128);
AT(pfarg_pmd_t, reg_random_mask, 136);
AT(pfarg_pmd_t, reg_random_seed, 144);
AT(pfarg_pmd_t, reg_reserved2, 148);

SIZE(pfarg_start_t, 32);
AT(pfarg_start_t, start_set, 0);
AT(pfarg_start_t, start_reserved1, 2);
AT(pfarg_start_t, start_reserved2, 4);
AT(pfarg_start_t, reserved3, 8);

SIZE(pfarg_load_t, 32);
AT(pfarg_load_t, load_pid, 0);
AT(pfarg_load_t, load_set, 4);
AT(pfarg_load_t, load_reserved1, 6);
AT(pfarg_load_t, load_reserved2, 8);

SIZE(pfarg_setdesc_t, 64);
AT(pfarg_setdesc_t, set_id, 0);
AT(pfarg_setdesc_t, set_reserved1, 2);
AT(pfarg_setdesc_t, set_flags, 4);
AT(pfarg_setdesc_t, set_timeout, 8);
AT(pfarg_setdesc_t, reserved, 16);

SIZE(pfarg_setinfo_t, 200);
AT(pfarg_setinfo_t, set_id, 0);
AT(pfarg_setinfo_t, set_reserved1, 2);
AT(pfarg_setinfo_t, set_flags, 4);
AT(pfarg_setinfo_t, set_ovfl_pmds, 8);
AT(pfarg_setinfo_t, set_runs, 48);
AT(pfarg_setinfo_t, set_timeout, 56);
AT(pfarg_setinfo_t, set_act_duration, 64);
AT(pfarg_setinfo_t, set_avail_pmcs, 72);
AT(pfarg_setinfo_t, set_avail_pmds, 112);
AT(pfarg_setinfo_t, set_reserved3, 152);

SIZE(pfarg_ovfl_msg_t, 64);
AT(pfarg_ovfl_msg_t, msg_type, 0);
AT(pfarg_ovfl_msg_t, msg_ovfl_pid, 4);
AT(pfarg_ovfl_msg_t, msg_active_set, 8);
AT(pfarg_ovfl_msg_t, msg_ovfl_cpu, 10);
AT(pfarg_ovfl_msg_t, msg_ovfl_tid, 12);
AT(pfarg_ovfl_msg_t, msg_ovfl_ip, 16);
AT(pfarg_ovfl_msg_t, msg_ovfl_pmds, 24);

SIZE(pfarg_msg_t, 64);
AT(pfarg_msg_t, type, 0);
AT(pfarg_msg_t, pfm_ovfl_msg, 0);

SIZE(pfarg_sinfo_t, 112);
AT(pfarg_sinfo_t, sif_avail_pmcs, 0);
AT(pfarg_sinfo_t, sif_avail_pmds, 40);
AT(pfarg_sinfo_t, sif_reserved, 80);

SIZE(pfarg_pmr_t, 16);
AT(pfarg_pmr_t, reg_num, 0);
AT(pfarg_pmr_t, reg_set, 2);
AT(pfarg_pmr_t, reg_flags, 4);
AT(pfarg_pmr_t, reg_value, 8);

SIZE(pfarg_pmd_attr_t, 208);
AT(pfarg_pmd_attr_t, reg_num, 0);
AT(pfarg_pmd_attr_t, reg_set, 2);
AT(pfarg_pmd_attr_t, reg_flags, 4);
AT(pfarg_pmd_attr_t, reg_value, 8);
AT(pfarg_pmd_attr_t, reg_long_reset, 16);
AT(pfarg_pmd_attr_t, reg_short_reset, 24);
AT(pfarg_pmd_attr_t, reg_random_mask, 32);
AT(pfarg_pmd_attr_t, reg_smpl_pmds, 40);
AT(pfarg_pmd_attr_t, reg_reset_pmds, 80);
AT(pfarg_pmd_attr_t, reg_ovfl_swcnt, 120);
AT(pfarg_pmd_attr_t, reg_smpl_eventid, 128);
AT(pfarg_pmd_attr_t, reg_last_value, 136);
AT(pfarg_pmd_attr_t, reg_reserved, 144);

SIZE(pfarg_set_desc_t, 64);
AT(pfarg_set_desc_t, set_id, 0);
AT(pfarg_set_desc_t, set_reserved1, 2);
AT(pfarg_set_desc_t, set_flags, 4);
AT(pfarg_set_desc_t, set_timeout, 8);
AT(pfarg_set_desc_t, reserved, 16);

SIZE(pfarg_set_info_t, 104);
AT(pfarg_set_info_t, set_id, 0);
AT(pfarg_set_info_t, set_reserved1, 2);
AT(pfarg_set_info_t, set_reserved2, 4);
AT(pfarg_set_info_t, set_ovfl_pmds, 8);
AT(pfarg_set_info_t, set_runs, 48);
AT(pfarg_set_info_t, set_timeout, 56);
AT(pfarg_set_info_t, set_duration, 64);
AT(pfarg_set_info_t, set_reserved3, 72);

SIZE(pfm_dfl_smpl_arg_t, 64);
AT(pfm_dfl_smpl_arg_t, buf_size, 0);
AT(pfm_dfl_smpl_arg_t, buf_flags, 8);
AT(pfm_dfl_smpl_arg_t, res1, 12);
AT(pfm_dfl_smpl_arg_t, reserved, 16);

SIZE(pfm_dfl_smpl_hdr_t, 128);
AT(pfm_dfl_smpl_hdr_t, hdr_count, 0);
AT(pfm_dfl_smpl_hdr_t, hdr_cur_offs, 8);
AT(pfm_dfl_smpl_hdr_t, hdr_cur_off, 8);
AT(pfm_dfl_smpl_hdr_t, hdr_overflows, 16);
AT(pfm_dfl_smpl_hdr_t, hdr_buf_size, 24);
AT(pfm_dfl_smpl_hdr_t, hdr_min_buf_space, 32);
AT(pfm_dfl_smpl_hdr_t, hdr_version, 40);
AT(pfm_dfl_smpl_hdr_t, hdr_buf_flags, 44);
AT(pfm_dfl_smpl_hdr_t, hdr_reserved, 48);
AT(pfm_dfl_smpl_hdr_t, hdr_lost, 48);
AT(pfm_dfl_smpl_hdr_t, hdr_resets, 56);
AT(pfm_dfl_smpl_hdr_t, hdr_smpl_pmds, 64);
AT(pfm_dfl_smpl_hdr_t, hdr_entry_extra, 72);

SIZE(pfm_dfl_smpl_entry_t, 40);
AT(pfm_dfl_smpl_entry_t, pid, 0);
AT(pfm_dfl_smpl_entry_t, ovfl_pmd, 4);
AT(pfm_dfl_smpl_entry_t, reserved, 6);
AT(pfm_dfl_smpl_entry_t, num_pmds, 6);
AT(pfm_dfl_smpl_entry_t, last_reset_val, 8);
AT(pfm_dfl_smpl_entry_t, ip, 16);
AT(pfm_dfl_smpl_entry_t, tstamp, 24);
AT(pfm_dfl_smpl_entry_t, cpu, 32);
AT(pfm_dfl_smpl_entry_t, set, 34);
AT(pfm_dfl_smpl_entry_t, tgid, 36);

SIZE(pfmc_msg_t, 72);
AT(pfmc_msg_t, msg, 0);
AT(pfmc_msg_t, buffer, 64);

SIZE(pfmc_mem_entry_t, 64);
AT(pfmc_mem_entry_t, entry, 0);
AT(pfmc_mem_entry_t, address, 40);
AT(pfmc_mem_entry_t, source, 48);
AT(pfmc_mem_entry_t, latency, 56);
AT(pfmc_mem_entry_t, operation, 60);
AT(pfmc_mem_entry_t, level, 61);
AT(pfmc_mem_entry_t, flags, 62);

SIZE(pfmc_iter_t, 24);
AT(pfmc_iter_t, next, 0);
AT(pfmc_iter_t, left, 8);
AT(pfmc_iter_t, head_size, 16);

SIZE(struct siginfo, sizeof(siginfo_t));
AT(struct siginfo, si_signo, offsetof(siginfo_t, si_signo));
AT(struct siginfo, si_errno, offsetof(siginfo_t, si_errno));
AT(struct siginfo, si_code, offsetof(siginfo_t, si_code));
AT(struct siginfo, si_fd, offsetof(siginfo_t, si_fd));

<abi-corpus version='2.1' architecture='elf-amd-x86_64' soname='libpfmcompat.so.1'>
  <elf-function-symbols>
    <elf-symbol name='pfm_amd64_get_event_umask' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_attach' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_core_is_pebs' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_create_context' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_create_evtsets' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_create_sets' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_delete_evtsets' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_dispatch_events' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_find_event' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_find_event_bycode' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_find_event_bycode_next' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_find_event_byname' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_find_event_mask' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_find_full_event' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_force_pmu' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_cycle_event' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_event_code' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_event_code_counter' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_event_counters' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_event_description' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_event_mask_code' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_event_mask_description' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_event_mask_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_event_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_full_event_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_hw_counter_width' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_impl_counters' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_impl_pmcs' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_impl_pmds' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_inst_retired_event' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_max_event_name_len' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_num_counters' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_num_event_masks' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_num_events' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_num_pmcs' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_num_pmds' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_pmu_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_pmu_name_bytype' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_pmu_type' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_get_version' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_getinfo_evtsets' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_getinfo_sets' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_init_syscalls' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_initialize' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_intel_atom_has_pebs' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_is_pmu_supported' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_list_supported_pmus' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_load_context' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_nhm_data_src_desc' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_nhm_is_pebs' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_nhm_is_uncore' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_read' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_read_pmds' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_restart' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_set_options' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_set_state' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_start' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_stop' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_strerror' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_unload_context' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_write' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_write_pmcs' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_write_pmds' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfmc_buffer' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfmc_create_context_22' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfmc_create_context_24' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfmc_create_evtsets_24' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfmc_dispatch' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfmc_drain' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfmc_getinfo_evtsets_24' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfmc_last_error' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfmc_read_plan' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfmc_reset' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfmc_set_buffer' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfmc_write_plan' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='extensions.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <class-decl name='pfarg_pmc_t' size-in-bits='384' is-struct='yes' naming-typedef-id='93e836de' visibility='default' id='f7b38bd5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='reg_num' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='16'>
        <var-decl name='reg_set' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='reg_flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='reg_value' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reg_reserved2' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfarg_pmd_t' size-in-bits='1408' is-struct='yes' naming-typedef-id='97b0e9ab' visibility='default' id='474c5974'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='reg_num' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='16'>
        <var-decl name='reg_set' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='reg_flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='reg_value' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reg_long_reset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='reg_short_reset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='reg_last_reset_val' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='reg_ovfl_switch_cnt' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='reg_reset_pmds' type-id='81c40843' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='reg_smpl_pmds' type-id='81c40843' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='reg_smpl_eventid' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='reg_random_mask' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='reg_random_seed' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1184'>
        <var-decl name='reg_reserved2' type-id='2f73c7cc' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfarg_setdesc_t' size-in-bits='512' is-struct='yes' naming-typedef-id='5064519f' visibility='default' id='f39a2838'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='set_id' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='16'>
        <var-decl name='set_reserved1' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='set_flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='set_timeout' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reserved' type-id='81cc5708' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfmc_count_t' size-in-bits='320' is-struct='yes' naming-typedef-id='8e251be1' visibility='default' id='4d3d9650'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='raw' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='estimate' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='time_enabled' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='time_running' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='never_ran' type-id='95e97e5e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfmc_plan_t' size-in-bits='320' is-struct='yes' naming-typedef-id='dddde0df' visibility='default' id='1d9196bc'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='num_sets' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='num_pmcs' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='num_events' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='sets' type-id='496ac9be' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='pmcs' type-id='8c421fa5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='pmds' type-id='baf8ecd2' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__ssize_t' type-id='95e97e5f' id='41060289'/>
    <typedef-decl name='__uint16_t' type-id='f0981eec' id='253c2d2a'/>
    <typedef-decl name='__uint32_t' type-id='f0981eeb' id='62f1140c'/>
    <typedef-decl name='__uint64_t' type-id='f0981eed' id='8910171f'/>
    <typedef-decl name='pfarg_pmc_t' type-id='f7b38bd5' id='93e836de'/>
    <typedef-decl name='pfarg_pmd_t' type-id='474c5974' id='97b0e9ab'/>
    <typedef-decl name='pfarg_setdesc_t' type-id='f39a2838' id='5064519f'/>
    <typedef-decl name='pfmc_count_t' type-id='4d3d9650' id='8e251be1'/>
    <typedef-decl name='pfmc_plan_t' type-id='1d9196bc' id='dddde0df'/>
    <typedef-decl name='size_t' type-id='f0981eed' id='b59d7dce'/>
    <typedef-decl name='ssize_t' type-id='41060289' id='79a0948f'/>
    <typedef-decl name='uint16_t' type-id='253c2d2a' id='149c6638'/>
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <array-type-def dimensions='1' type-id='8f92235e' size-in-bits='224' id='2f73c7cc'>
      <subrange length='7' type-id='f0981eed' id='16fc326e'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='256' id='85c64d26'>
      <subrange length='4' type-id='f0981eed' id='16fe7105'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='320' id='81c40843'>
      <subrange length='5' type-id='f0981eed' id='53010e10'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='384' id='81cc5708'>
      <subrange length='6' type-id='f0981eed' id='52fa524b'/>
    </array-type-def>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eeb'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eed'/>
    <type-decl name='unsigned short int' size-in-bits='16' id='f0981eec'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <qualified-type-def type-id='dddde0df' const='yes' id='a57fbe2f'/>
    <pointer-type-def type-id='a57fbe2f' size-in-bits='64' id='8d1821df'/>
    <pointer-type-def type-id='93e836de' size-in-bits='64' id='8c421fa5'/>
    <pointer-type-def type-id='97b0e9ab' size-in-bits='64' id='baf8ecd2'/>
    <pointer-type-def type-id='5064519f' size-in-bits='64' id='496ac9be'/>
    <pointer-type-def type-id='8e251be1' size-in-bits='64' id='7b6f1a76'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <type-decl name='void' id='48b5725f'/>
    <function-decl name='pfmc_reset' mangled-name='pfmc_reset' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfmc_reset'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='f0981eeb'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfmc_drain' mangled-name='pfmc_drain' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfmc_drain'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='79a0948f'/>
    </function-decl>
    <function-decl name='pfmc_set_buffer' mangled-name='pfmc_set_buffer' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfmc_set_buffer'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfmc_buffer' mangled-name='pfmc_buffer' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfmc_buffer'>
      <parameter type-id='95e97e5e'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='pfmc_last_error' mangled-name='pfmc_last_error' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfmc_last_error'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='pfmc_write_plan' mangled-name='pfmc_write_plan' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfmc_write_plan'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='8d1821df'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfmc_read_plan' mangled-name='pfmc_read_plan' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfmc_read_plan'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='8d1821df'/>
      <parameter type-id='7b6f1a76'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='fastpath.c' language='LANG_C11'>
    <class-decl name='pfarg_start_t' size-in-bits='256' is-struct='yes' naming-typedef-id='b23196d2' visibility='default' id='f7b24819'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='start_set' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='16'>
        <var-decl name='start_reserved1' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='start_reserved2' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='reserved3' type-id='c5bff621' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pfarg_start_t' type-id='f7b24819' id='b23196d2'/>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='192' id='c5bff621'>
      <subrange length='3' type-id='f0981eed' id='56f209d2'/>
    </array-type-def>
    <pointer-type-def type-id='b23196d2' size-in-bits='64' id='a765d611'/>
    <function-decl name='pfm_read_pmds' mangled-name='pfm_read_pmds' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_read_pmds'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='baf8ecd2'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_start' mangled-name='pfm_start' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_start'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='a765d611'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_stop' mangled-name='pfm_stop' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_stop'>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_read' mangled-name='pfm_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_read'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_set_state' mangled-name='pfm_set_state' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_set_state'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='perfmon.c' language='LANG_C11'>
    <class-decl name='pfarg_ctx_t' size-in-bits='512' is-struct='yes' naming-typedef-id='3d9cafcf' visibility='default' id='71550ccc'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='ctx_flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='ctx_reserved1' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='ctx_reserved3' type-id='c5c8f07d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfarg_set_desc_t' size-in-bits='512' is-struct='yes' naming-typedef-id='0b8d5ce0' visibility='default' id='706aef71'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='set_id' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='16'>
        <var-decl name='set_reserved1' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='set_flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='set_timeout' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reserved' type-id='81cc5708' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfarg_set_info_t' size-in-bits='832' is-struct='yes' naming-typedef-id='85c94cb1' visibility='default' id='b50cc048'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='set_id' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='16'>
        <var-decl name='set_reserved1' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='set_reserved2' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='set_ovfl_pmds' type-id='81c40843' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='set_runs' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='set_timeout' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='set_duration' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='set_reserved3' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfarg_setinfo_t' size-in-bits='1600' is-struct='yes' naming-typedef-id='8d46d57a' visibility='default' id='06f850f9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='set_id' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='16'>
        <var-decl name='set_reserved1' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='set_flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='set_ovfl_pmds' type-id='81c40843' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='set_runs' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='set_timeout' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='set_act_duration' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='set_avail_pmcs' type-id='81c40843' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='set_avail_pmds' type-id='81c40843' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='set_reserved3' type-id='81cc5708' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfarg_sinfo_t' size-in-bits='896' is-struct='yes' naming-typedef-id='bf1a786f' visibility='default' id='48d7a0fc'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sif_avail_pmcs' type-id='81c40843' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='sif_avail_pmds' type-id='81c40843' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='sif_reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pfarg_ctx_t' type-id='71550ccc' id='3d9cafcf'/>
    <typedef-decl name='pfarg_set_desc_t' type-id='706aef71' id='0b8d5ce0'/>
    <typedef-decl name='pfarg_set_info_t' type-id='b50cc048' id='85c94cb1'/>
    <typedef-decl name='pfarg_setinfo_t' type-id='06f850f9' id='8d46d57a'/>
    <typedef-decl name='pfarg_sinfo_t' type-id='48d7a0fc' id='bf1a786f'/>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='448' id='c5c8f07d'>
      <subrange length='7' type-id='f0981eed' id='16fc326e'/>
    </array-type-def>
    <pointer-type-def type-id='3d9cafcf' size-in-bits='64' id='90d8e88a'/>
    <pointer-type-def type-id='0b8d5ce0' size-in-bits='64' id='3cceade9'/>
    <pointer-type-def type-id='85c94cb1' size-in-bits='64' id='1f15b51e'/>
    <pointer-type-def type-id='8d46d57a' size-in-bits='64' id='6d789ac1'/>
    <pointer-type-def type-id='bf1a786f' size-in-bits='64' id='bef57fba'/>
    <type-decl name='variadic parameter type' id='2c1145c5'/>
    <function-decl name='pfm_create_context' mangled-name='pfm_create_context' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_create_context'>
      <parameter type-id='90d8e88a'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfmc_create_context_22' mangled-name='pfmc_create_context_22' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfmc_create_context_22'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfmc_create_context_24' mangled-name='pfmc_create_context_24' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfmc_create_context_24'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfmc_create_evtsets_24' mangled-name='pfmc_create_evtsets_24' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfmc_create_evtsets_24'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfmc_getinfo_evtsets_24' mangled-name='pfmc_getinfo_evtsets_24' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfmc_getinfo_evtsets_24'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_restart' mangled-name='pfm_restart' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_restart'>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_create_evtsets' mangled-name='pfm_create_evtsets' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_create_evtsets'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='496ac9be'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_getinfo_evtsets' mangled-name='pfm_getinfo_evtsets' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_getinfo_evtsets'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='6d789ac1'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_delete_evtsets' mangled-name='pfm_delete_evtsets' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_delete_evtsets'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='496ac9be'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_create' mangled-name='pfm_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_create'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='bef57fba'/>
      <parameter is-variadic='yes'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_write' mangled-name='pfm_write' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_write'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_attach' mangled-name='pfm_attach' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_attach'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_create_sets' mangled-name='pfm_create_sets' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_create_sets'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='3cceade9'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_getinfo_sets' mangled-name='pfm_getinfo_sets' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_getinfo_sets'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='1f15b51e'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='reload.c' language='LANG_C11'>
    <class-decl name='pfarg_load_t' size-in-bits='256' is-struct='yes' naming-typedef-id='2da7c208' visibility='default' id='1037a6a9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='load_pid' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='load_set' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='48'>
        <var-decl name='load_reserved1' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='load_reserved2' type-id='c5bff621' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pfarg_load_t' type-id='1037a6a9' id='2da7c208'/>
    <pointer-type-def type-id='2da7c208' size-in-bits='64' id='b6d88c71'/>
    <function-decl name='pfm_write_pmcs' mangled-name='pfm_write_pmcs' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_write_pmcs'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='8c421fa5'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_write_pmds' mangled-name='pfm_write_pmds' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_write_pmds'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='baf8ecd2'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_load_context' mangled-name='pfm_load_context' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_load_context'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='b6d88c71'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_unload_context' mangled-name='pfm_unload_context' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_unload_context'>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='describe.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='7ea647f1' size-in-bits='512' id='0591beac'>
      <subrange length='8' type-id='f0981eed' id='56e0c0b1'/>
    </array-type-def>
    <class-decl name='pfmlib_event_t' size-in-bits='1856' is-struct='yes' naming-typedef-id='f8f2e02c' visibility='default' id='5ade6b25'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='event' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='plm' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='flags' type-id='f0981eed' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='unit_masks' type-id='aeb15273' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1664'>
        <var-decl name='num_masks' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1728'>
        <var-decl name='reserved' type-id='0d532ec1' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfmlib_regmask_t' size-in-bits='512' is-struct='yes' naming-typedef-id='fbd94442' visibility='default' id='1831a10b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='bits' type-id='0591beac' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pfm_err_t' type-id='95e97e5e' id='93642b26'/>
    <typedef-decl name='pfmlib_event_t' type-id='5ade6b25' id='f8f2e02c'/>
    <typedef-decl name='pfmlib_regmask_bits_t' type-id='f0981eed' id='7ea647f1'/>
    <typedef-decl name='pfmlib_regmask_t' type-id='1831a10b' id='fbd94442'/>
    <array-type-def dimensions='1' type-id='f0981eeb' size-in-bits='1536' id='aeb15273'>
      <subrange length='48' type-id='f0981eed' id='8f6d2a81'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='f0981eed' size-in-bits='128' id='0d532ec1'>
      <subrange length='2' type-id='f0981eed' id='52efc4ef'/>
    </array-type-def>
    <pointer-type-def type-id='a84c031d' size-in-bits='64' id='26a90f95'/>
    <pointer-type-def type-id='26a90f95' size-in-bits='64' id='9b23c9ad'/>
    <pointer-type-def type-id='95e97e5e' size-in-bits='64' id='7292109c'/>
    <pointer-type-def type-id='f8f2e02c' size-in-bits='64' id='a700c095'/>
    <pointer-type-def type-id='fbd94442' size-in-bits='64' id='b741345b'/>
    <pointer-type-def type-id='b59d7dce' size-in-bits='64' id='78c01427'/>
    <pointer-type-def type-id='f0981eeb' size-in-bits='64' id='807869d3'/>
    <function-decl name='pfm_get_num_events' mangled-name='pfm_get_num_events' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_num_events'>
      <parameter type-id='807869d3'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_max_event_name_len' mangled-name='pfm_get_max_event_name_len' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_max_event_name_len'>
      <parameter type-id='78c01427'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_full_event_name' mangled-name='pfm_get_full_event_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_full_event_name'>
      <parameter type-id='a700c095'/>
      <parameter type-id='26a90f95'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_event_name' mangled-name='pfm_get_event_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_event_name'>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='26a90f95'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_event_description' mangled-name='pfm_get_event_description' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_event_description'>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='9b23c9ad'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_event_code' mangled-name='pfm_get_event_code' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_event_code'>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='7292109c'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_event_code_counter' mangled-name='pfm_get_event_code_counter' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_event_code_counter'>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='7292109c'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_event_counters' mangled-name='pfm_get_event_counters' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_event_counters'>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='b741345b'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_num_event_masks' mangled-name='pfm_get_num_event_masks' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_num_event_masks'>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='807869d3'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_event_mask_name' mangled-name='pfm_get_event_mask_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_event_mask_name'>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='26a90f95'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_event_mask_description' mangled-name='pfm_get_event_mask_description' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_event_mask_description'>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='9b23c9ad'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_event_mask_code' mangled-name='pfm_get_event_mask_code' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_event_mask_code'>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='807869d3'/>
      <return type-id='93642b26'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='dispatch.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='f8f2e02c' size-in-bits='950272' id='21f410d5'>
      <subrange length='512' type-id='f0981eed' id='c11630dd'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='8e3f0a6e' size-in-bits='131072' id='a2080aaf'>
      <subrange length='512' type-id='f0981eed' id='c11630dd'/>
    </array-type-def>
    <class-decl name='pfmlib_input_param_t' size-in-bits='951296' is-struct='yes' naming-typedef-id='58323b96' visibility='default' id='186f5543'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='pfp_event_count' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='pfp_dfl_plm' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='pfp_flags' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='reserved1' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='pfp_events' type-id='21f410d5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='950400'>
        <var-decl name='pfp_unavail_pmcs' type-id='fbd94442' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='950912'>
        <var-decl name='reserved' type-id='0d5c291d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfmlib_output_param_t' size-in-bits='262656' is-struct='yes' naming-typedef-id='e4201b75' visibility='default' id='fbdc48fe'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='pfp_pmc_count' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='pfp_pmd_count' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='pfp_pmcs' type-id='a2080aaf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='131136'>
        <var-decl name='pfp_pmds' type-id='a2080aaf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='262208'>
        <var-decl name='reserved' type-id='495ec628' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfmlib_reg_t' size-in-bits='256' is-struct='yes' naming-typedef-id='8e3f0a6e' visibility='default' id='ef045d03'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='reg_value' type-id='21e7adf1' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='reg_addr' type-id='21e7adf1' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reg_num' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='reg_reserved1' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='reg_alt_addr' type-id='f0981eed' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pfmlib_input_param_t' type-id='186f5543' id='58323b96'/>
    <typedef-decl name='pfmlib_output_param_t' type-id='fbdc48fe' id='e4201b75'/>
    <typedef-decl name='pfmlib_reg_t' type-id='ef045d03' id='8e3f0a6e'/>
    <typedef-decl name='pfmlib_value_t' type-id='f0981eee' id='21e7adf1'/>
    <array-type-def dimensions='1' type-id='f0981eed' size-in-bits='384' id='0d5c291d'>
      <subrange length='6' type-id='f0981eed' id='52fa524b'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='f0981eed' size-in-bits='448' id='495ec628'>
      <subrange length='7' type-id='f0981eed' id='16fc326e'/>
    </array-type-def>
    <type-decl name='unsigned long long int' size-in-bits='64' id='f0981eee'/>
    <pointer-type-def type-id='58323b96' size-in-bits='64' id='59423c13'/>
    <pointer-type-def type-id='e4201b75' size-in-bits='64' id='ef946ee4'/>
    <function-decl name='pfm_dispatch_events' mangled-name='pfm_dispatch_events' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_dispatch_events'>
      <parameter type-id='59423c13'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='ef946ee4'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='93642b26'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='find.c' language='LANG_C11'>
    <function-decl name='pfm_find_full_event' mangled-name='pfm_find_full_event' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_find_full_event'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='a700c095'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_find_event_byname' mangled-name='pfm_find_event_byname' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_find_event_byname'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='807869d3'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_find_event_bycode_next' mangled-name='pfm_find_event_bycode_next' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_find_event_bycode_next'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='807869d3'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_find_event_bycode' mangled-name='pfm_find_event_bycode' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_find_event_bycode'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='807869d3'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_find_event' mangled-name='pfm_find_event' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_find_event'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='807869d3'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_find_event_mask' mangled-name='pfm_find_event_mask' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_find_event_mask'>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='807869d3'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_cycle_event' mangled-name='pfm_get_cycle_event' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_cycle_event'>
      <parameter type-id='a700c095'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_inst_retired_event' mangled-name='pfm_get_inst_retired_event' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_inst_retired_event'>
      <parameter type-id='a700c095'/>
      <return type-id='93642b26'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='models.c' language='LANG_C11'>
    <pointer-type-def type-id='f1677a7a' size-in-bits='64' id='2779dca4'/>
    <pointer-type-def type-id='f0981eed' size-in-bits='64' id='807869d4'/>
    <function-decl name='pfm_list_supported_pmus' mangled-name='pfm_list_supported_pmus' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_list_supported_pmus'>
      <parameter type-id='2779dca4'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_pmu_name_bytype' mangled-name='pfm_get_pmu_name_bytype' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_pmu_name_bytype'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='26a90f95'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_pmu_name' mangled-name='pfm_get_pmu_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_pmu_name'>
      <parameter type-id='26a90f95'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_pmu_type' mangled-name='pfm_get_pmu_type' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_pmu_type'>
      <parameter type-id='7292109c'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_is_pmu_supported' mangled-name='pfm_is_pmu_supported' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_is_pmu_supported'>
      <parameter type-id='95e97e5e'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_impl_pmcs' mangled-name='pfm_get_impl_pmcs' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_impl_pmcs'>
      <parameter type-id='b741345b'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_impl_pmds' mangled-name='pfm_get_impl_pmds' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_impl_pmds'>
      <parameter type-id='b741345b'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_impl_counters' mangled-name='pfm_get_impl_counters' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_impl_counters'>
      <parameter type-id='b741345b'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_num_pmcs' mangled-name='pfm_get_num_pmcs' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_num_pmcs'>
      <parameter type-id='807869d3'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_num_pmds' mangled-name='pfm_get_num_pmds' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_num_pmds'>
      <parameter type-id='807869d3'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_num_counters' mangled-name='pfm_get_num_counters' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_num_counters'>
      <parameter type-id='807869d3'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_hw_counter_width' mangled-name='pfm_get_hw_counter_width' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_hw_counter_width'>
      <parameter type-id='807869d3'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_core_is_pebs' mangled-name='pfm_core_is_pebs' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_core_is_pebs'>
      <parameter type-id='a700c095'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_nhm_is_pebs' mangled-name='pfm_nhm_is_pebs' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_nhm_is_pebs'>
      <parameter type-id='a700c095'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_nhm_is_uncore' mangled-name='pfm_nhm_is_uncore' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_nhm_is_uncore'>
      <parameter type-id='a700c095'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_intel_atom_has_pebs' mangled-name='pfm_intel_atom_has_pebs' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_intel_atom_has_pebs'>
      <parameter type-id='a700c095'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_amd64_get_event_umask' mangled-name='pfm_amd64_get_event_umask' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_amd64_get_event_umask'>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='807869d4'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_nhm_data_src_desc' mangled-name='pfm_nhm_data_src_desc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_nhm_data_src_desc'>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='9b23c9ad'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-type size-in-bits='64' id='f1677a7a'>
      <parameter type-id='80f4b756'/>
      <parameter is-variadic='yes'/>
      <return type-id='95e97e5e'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='plan.c' language='LANG_C11'>
    <qualified-type-def type-id='58323b96' const='yes' id='065c2b26'/>
    <pointer-type-def type-id='065c2b26' size-in-bits='64' id='0f17c3e4'/>
    <pointer-type-def type-id='dddde0df' size-in-bits='64' id='c5c9539a'/>
    <function-decl name='pfmc_dispatch' mangled-name='pfmc_dispatch' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfmc_dispatch'>
      <parameter type-id='0f17c3e4'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='c5c9539a'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='state.c' language='LANG_C11'>
    <class-decl name='pfmlib_options_t' size-in-bits='32' is-struct='yes' naming-typedef-id='76ad3c3e' visibility='default' id='b075b647'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='pfm_debug' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1'>
        <var-decl name='pfm_verbose' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2'>
        <var-decl name='pfm_reserved' type-id='f0981eeb' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pfmlib_options_t' type-id='b075b647' id='76ad3c3e'/>
    <pointer-type-def type-id='76ad3c3e' size-in-bits='64' id='8090c87f'/>
    <function-decl name='pfm_initialize' mangled-name='pfm_initialize' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_initialize'>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_init_syscalls' mangled-name='pfm_init_syscalls' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_init_syscalls'>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pfm_force_pmu' mangled-name='pfm_force_pmu' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_force_pmu'>
      <parameter type-id='95e97e5e'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_set_options' mangled-name='pfm_set_options' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_set_options'>
      <parameter type-id='8090c87f'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_get_version' mangled-name='pfm_get_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_get_version'>
      <parameter type-id='807869d3'/>
      <return type-id='93642b26'/>
    </function-decl>
    <function-decl name='pfm_strerror' mangled-name='pfm_strerror' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_strerror'>
      <parameter type-id='95e97e5e'/>
      <return type-id='26a90f95'/>
    </function-decl>
  </abi-instr>
</abi-corpus>

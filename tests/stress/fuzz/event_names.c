/* An event's name, as the event API and pfmfs take it. */
#include "sandbox.h"

#include "pmu/pmu.h"

#include <perfmon/pfmlib.h>
#include <stdlib.h>
#include <string.h>

/* What is found has a name, which finds it again, or its namesake in an earlier table. */
static void check_found(pfmlib_event_t event)
{
    static char name[2 * MAX_EVENT_NAME];
    static char name_again[sizeof(name)];
    static pfmlib_input_param_t in;
    static pfmlib_output_param_t out;
    pfmlib_event_t again = {0};
    char *description = NULL;

    check(pfm_get_full_event_name(&event, name, sizeof(name)) == PFMLIB_SUCCESS);
    check(pfm_find_full_event(name, &again) == PFMLIB_SUCCESS);
    check(pfm_get_full_event_name(&again, name_again, sizeof(name_again)) == PFMLIB_SUCCESS);
    check(again.event == event.event || strcmp(name, name_again) == 0);
    if (pfm_get_event_description(event.event, &description) == PFMLIB_SUCCESS)
        free(description);
    in = (pfmlib_input_param_t){
        .pfp_event_count = 1, .pfp_dfl_plm = PFM_PLM3, .pfp_events = {event}};
    if (pfm_dispatch_events(&in, NULL, &out, NULL) == PFMLIB_SUCCESS)
        check(out.pfp_pmc_count == 1 && out.pfp_pmd_count == 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *name = text_of(data, size);
    pfmlib_event_t event = {0};
    unsigned index = 0;
    uint64_t value = 0;

    sandbox_enter(&SCRIPTED_SKYLAKE);
    check(pfm_initialize() == PFMLIB_SUCCESS && pmu_prepare() == 0);
    if (pfm_find_full_event(name, &event) == PFMLIB_SUCCESS)
        check_found(event);
    pfm_find_event(name, &index);
    pfm_find_event_mask(index, name, &index);
    if (pmu_encode_event(name, 0, &value) == 0)
        check(pmu_accept_pmc(0, false, &value) == 0);
    else
        check(strchr(pfmc_last_error(), '\n') == NULL && pfmc_last_error()[0] != '\0');
    free(name);
    return 0;
}

/* The calls that describe an event and its masks. */
#include "events/events.h"

#include <string.h>

/* libpfm 3 reported this code for UNHALTED_REFERENCE_CYCLES. */
#define OLD_REFERENCE_CODE 0x13c

static bool has_mask(unsigned event, unsigned mask)
{
    return event_at(event) != NULL && mask < event_at(event)->mask_count;
}

/* Part of a name would be of no use, so the name is copied whole or not at all. */
static bool copy_in_upper_case(const char *text, char *name, size_t size)
{
    const size_t length = strlen(text);

    name[0] = '\0';
    for (size_t i = 0; length < size && i <= length; i++)
        name[i] = (char)(text[i] >= 'a' && text[i] <= 'z' ? text[i] - 'a' + 'A' : text[i]);
    return length < size;
}

static int hand_over(const char *text, char **description)
{
    *description = strdup(text != NULL ? text : "");
    return *description != NULL ? PFMLIB_SUCCESS : PFMLIB_ERR_NOMEM;
}

EXPORTED pfm_err_t pfm_get_num_events(unsigned int *count)
{
    REQUIRE(count != NULL);
    return count_listed_events(count);
}

/* Programs size a buffer by this before they look an event up, so it must cover any name. */
EXPORTED pfm_err_t pfm_get_max_event_name_len(size_t *length)
{
    REQUIRE(length != NULL);
    *length = MAX_NAME_LENGTH;
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_get_full_event_name(pfmlib_event_t *event, char *name, size_t size)
{
    char storage[MAX_NAME_LENGTH + 1];
    struct text text = TEXT_IN(storage);
    struct selection selection;

    REQUIRE(event != NULL && name != NULL && size > 0);

    const int result = selection_of_event(event, &selection);
    if (result != PFMLIB_SUCCESS)
        return result;
    selection_name(&selection, &text);
    return copy_in_upper_case(storage, name, size) ? PFMLIB_SUCCESS : PFMLIB_ERR_FULL;
}

EXPORTED pfm_err_t pfm_get_event_name(unsigned int event, char *name, size_t size)
{
    REQUIRE(event_at(event) != NULL && name != NULL && size > 0);
    return copy_in_upper_case(event_at(event)->name, name, size) ? PFMLIB_SUCCESS
                                                                 : PFMLIB_ERR_INVAL;
}

EXPORTED pfm_err_t pfm_get_event_description(unsigned int event, char **description)
{
    REQUIRE(event_at(event) != NULL && description != NULL);
    return hand_over(event_at(event)->description, description);
}

EXPORTED pfm_err_t pfm_get_event_code(unsigned int event, int *code)
{
    REQUIRE(event_at(event) != NULL && code != NULL);

    const struct model *model = model_of_event(event_at(event));
    const uint64_t bits = event_at(event)->code;

    model_note_asked();
    if (model == NULL)
        *code = (int)(bits & INT32_MAX);
    else if (model->has_fixed_counters && bits == CODE_REFERENCE_CYCLES)
        *code = OLD_REFERENCE_CODE;
    else
        *code = (int)((bits & UINT32_MAX) | (bits & SELECT_EVENT_HIGH) >> 24);
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_get_event_code_counter(unsigned int event, unsigned int counter, int *code)
{
    REQUIRE(event_at(event) != NULL &&
            has_bit(counters_for(event_at(event), event_at(event)->code), counter));
    return pfm_get_event_code(event, code);
}

EXPORTED pfm_err_t pfm_get_event_counters(unsigned int event, pfmlib_regmask_t *counters)
{
    REQUIRE(event_at(event) != NULL && counters != NULL);
    *counters = (pfmlib_regmask_t){{counters_for(event_at(event), event_at(event)->code)}};
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_get_num_event_masks(unsigned int event, unsigned int *count)
{
    REQUIRE(event_at(event) != NULL && count != NULL);
    *count = event_at(event)->mask_count;
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_get_event_mask_name(unsigned int event, unsigned int mask, char *name,
                                           size_t size)
{
    REQUIRE(event_at(event) != NULL && name != NULL && size > 0);
    if (event_at(event)->mask_count == 0)
        return PFMLIB_ERR_NOTSUPP;
    REQUIRE(has_mask(event, mask));
    return copy_in_upper_case(event_at(event)->masks[mask].name, name, size) ? PFMLIB_SUCCESS
                                                                             : PFMLIB_ERR_FULL;
}

EXPORTED pfm_err_t pfm_get_event_mask_description(unsigned int event, unsigned int mask,
                                                  char **description)
{
    REQUIRE(has_mask(event, mask) && description != NULL);
    return hand_over(event_at(event)->masks[mask].description, description);
}

EXPORTED pfm_err_t pfm_get_event_mask_code(unsigned int event, unsigned int mask,
                                           unsigned int *code)
{
    REQUIRE(has_mask(event, mask) && code != NULL);
    *code = event_mask_value(event_at(event), mask);
    return PFMLIB_SUCCESS;
}

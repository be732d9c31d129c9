/* Groups that lose their counters on one core type alone, or with their CPU. */
#include "old_events.h"
#include "scripted.h"

UNMAPPED_CASE(one_core_type_without_counters_refuses_the_read)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ALDER_LAKE);
    const int fd = count_myself(BRANCHES);

    machine->taken = 6; /* all of an efficiency core's */
    SCRIPTED_RUN(.steps = 505000, .cpu = 0);
    SCRIPTED_RUN(.steps = 495000, .cpu = 1);
    assert_errno(try_read_pmd(fd, 0), EBUSY);
    close(fd);
}

/* The kernel leaves such a CPU's events open and off, with no hang-up, and refuses new ones. */
UNMAPPED_CASE(differs_a_context_stays_loaded_when_its_cpu_goes_offline)
{
    scripted_use(&SCRIPTED_ZEN)->capable = true;

    const int fd = new_context(PFM_FL_SYSTEM_WIDE);
    count_on(fd, 0, INSTRUCTIONS);
    load_and_start(fd, 0);
    SCRIPTED_RUN(.steps = 1000);
    assert_int_equal(pmd_value(fd, 0), 1000);

    scripted_end_thread(-1);
    assert_errno(try_read_pmd(fd, 0), EBUSY);
    assert_logged("keep the CPU online");
    scripted_fail(SCRIPTED_OPEN, 1, ENODEV);
    assert_errno(try_load(fd, 0), EBUSY);
    assert_ok(pfm_stop(fd));
    assert_false(has_message(fd));
    close(fd);

    const int next = new_context(PFM_FL_SYSTEM_WIDE);
    assert_errno(try_load(next, 0), EINVAL);
    assert_last_error_has("CPU 0 is offline");
    close(next);
}

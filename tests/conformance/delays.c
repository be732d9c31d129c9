/* Random sessions give perfmon2's outcome, whenever the engine and the program get to act. */
#include "ideal.h"
#include "support.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/ptrace.h>

#define PLANS 12

static struct plan plan;
static struct outcome seen, ideal;
static struct sampler sampler;
static atomic_uint messages;
static unsigned number;

static void dawdle(struct dice *dice, unsigned once_in)
{
    if (roll(dice, 1, once_in) == 1)
        sleep_ms(roll(dice, 0, 2));
}

static void choose_plan(void)
{
    plan_at_random(&plan, number);
    ideal_outcome(&plan, &ideal);
    memset(&seen, 0, sizeof(seen));
    messages = 0;
}

static void create_context(uint32_t flags)
{
    sampler = plan.entries > 0 ? new_sampler(flags, plan.entries, plan.pmds)
                               : (struct sampler){.fd = new_context(flags)};
    for (unsigned set = 0; set < plan.sets; set++) {
        create_set(sampler.fd, set, plan.sets > 1 ? PFM_SETFL_OVFL_SWITCH : 0, 0);
        for (unsigned pmd = 0; pmd < plan.pmds; pmd++)
            program(sampler.fd, (enum event)(EVENT_A + plan.events[set][pmd]),
                    plan.writes[set][pmd]);
    }
}

/* Each pause lets the engine catch up, at a point of the work that the seed chooses. */
static void work(void *unused)
{
    struct dice dice = dice_for(~number);
    const unsigned mean_run = 16U << roll(&dice, 0, 5);

    (void)unused;
    for (size_t i = 0; i < PLAN_LENGTH; i++) {
        cause((enum event)(EVENT_A + plan.work[i]), 1);
        dawdle(&dice, mean_run);
    }
}

static void note_message(const pfarg_ovfl_msg_t *message)
{
    struct overflow *overflow = outcome_add(&seen);

    overflow->set = message->msg_active_set;
    overflow->pmd = (unsigned)__builtin_ctzll(message->msg_ovfl_pmds[0]);
    overflow->last_reset = read_pmd(sampler.fd, overflow->set, overflow->pmd).reg_last_reset_val;
    for (unsigned pmd = 0; pmd < plan.pmds; pmd++)
        overflow->values[pmd] = read_pmd(sampler.fd, overflow->set, pmd).reg_value;
}

static void serve_message(void)
{
    struct dice dice = dice_for(number << 16 | messages);
    pfarg_msg_t message;

    dawdle(&dice, 30);
    assert_int_equal(read(sampler.fd, &message, sizeof(message)), sizeof(message));
    assert_int_equal(message.type, PFM_MSG_OVFL);
    dawdle(&dice, 30);
    if (plan.entries > 0)
        outcome_add_entries(&seen, &plan, sampler.header);
    else
        note_message(&message.pfm_ovfl_msg);
    assert_ok(pfm_restart(sampler.fd));
    messages++;
}

static void check_and_close(void)
{
    assert_ok(pfm_unload_context(sampler.fd));
    seen.messages = messages + has_message(sampler.fd);
    for (unsigned set = 0; set < plan.sets; set++)
        for (unsigned pmd = 0; pmd < plan.pmds; pmd++)
            seen.values[set][pmd] = read_pmd(sampler.fd, set, pmd).reg_value;
    if (plan.entries > 0) {
        outcome_add_entries(&seen, &plan, sampler.header);
        unmap_buffer(sampler.header);
    }
    close(sampler.fd);
    assert_same_outcome(&plan, &seen, &ideal, false);
}

static unsigned plans(void)
{
    return number_from_environment("TEST_PLANS", PLANS);
}

static void on_overflow(int signal)
{
    (void)signal;
    serve_message();
}

/* The stop is the thread's only call, and every overflow must have been handled when it returns. */
static void sample_self(void *unused)
{
    handle_signal_restarting(SIGIO, on_overflow);
    request_signal(sampler.fd, getpid(), 0);
    load_and_start(sampler.fd, gettid());
    work(unused);
    assert_ok(pfm_stop(sampler.fd));
    check_and_close();
}

CASE_WITH(delays_change_nothing_for_a_thread_that_samples_itself, .seconds = 120)
{
    need_unmasked_writes();
    for (number = 0; number < plans(); number++) {
        choose_plan();
        create_context(0);
        sample_self(NULL);
    }
}

CASE_WITH(delays_change_nothing_for_a_child_on_an_inherited_context, .seconds = 120)
{
    need_unmasked_writes();
    for (number = 1000; number < 1000 + plans(); number++) {
        choose_plan();
        create_context(0);
        assert_child_succeeds(child_start(sample_self, NULL));
        if (plan.entries > 0)
            unmap_buffer(sampler.header);
        close(sampler.fd);
    }
}

static void sample_blocking(struct worker worker)
{
    create_context(PFM_FL_NOTIFY_BLOCK);
    load_and_start(sampler.fd, worker.tid);
    worker_begin_call(&worker, work, NULL);
    for (bool is_done = false; !is_done;) {
        WAIT_UNTIL(has_message(sampler.fd) || worker_is_done(&worker));
        is_done = worker_is_done(&worker);
        set_info(sampler.fd, 0);
        while (has_message(sampler.fd))
            serve_message();
    }
    worker_await(&worker);
    check_and_close();
    worker_end(&worker);
}

CASE_WITH(delays_change_nothing_for_a_blocking_target, .seconds = 120)
{
    for (number = 2000; number < 2000 + plans(); number++) {
        choose_plan();
        sample_blocking(number % 2 == 0 ? worker_process() : worker_thread());
    }
}

CASE_WITH(delays_change_nothing_for_a_blocking_target_that_cannot_be_held, .seconds = 120)
{
    need_ptrace();
    for (number = 3000; number < 3000 + plans(); number++) {
        choose_plan();

        const struct worker worker = worker_process();
        assert_ok(ptrace(PTRACE_SEIZE, worker.tid, NULL, NULL));
        sample_blocking(worker);
    }
}

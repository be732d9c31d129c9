/* Threads that sample themselves, while signals, forks, closes and dlopens rain on the process. */
#include "stress.h"

#include <dlfcn.h>
#include <perfmon/pfmcompat.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#define SAMPLERS    64
#define COUNTERS    8 /* these only count, and so read without the lock */
#define SUBJECTS    (SAMPLERS + COUNTERS)
#define ENTRIES     3
#define OVERFLOW    SIGIO
#define PAST_TCACHE 1100 /* malloc takes its arena's lock for such a size */

static const int STORM[] = {SIGUSR1, SIGUSR2, SIGALRM};

struct subject {
    pthread_t thread;
    pid_t tid;
    struct sampler sampler; /* with no header where there is no buffer */
    unsigned period;        /* 0 for a thread that only counts */
    uint64_t hits;
    _Atomic uint64_t rounds;              /* EVENT_B comes once in each */
    _Atomic uint64_t rounds_before_batch; /* that the thread itself has read */
    _Atomic uint64_t notifications;
    _Atomic uint64_t entries;
};

static struct subject subjects[SUBJECTS];
static _Thread_local struct subject *self;
static pthread_barrier_t all_loaded, all_calm;
static atomic_uint working = SUBJECTS;
static atomic_uint storm_signals, forks, closes, dlopens, masks_repaired;

static void on_overflow(int signal, siginfo_t *info, void *context)
{
    const int saved_errno = errno;
    pfarg_msg_t message;

    (void)signal;
    (void)context;
    assert_non_null(self);
    assert_int_equal(info->si_fd, self->sampler.fd);
    assert_int_equal(read(info->si_fd, &message, sizeof(message)), sizeof(message));
    assert_int_equal(message.pfm_ovfl_msg.msg_ovfl_tid, gettid());
    if (self->sampler.header != NULL)
        self->entries += self->sampler.header->hdr_count;
    assert_ok(pfm_restart(info->si_fd));
    self->notifications++;
    errno = saved_errno;
}

/* A context that is masked reads as of its overflow, which a full buffer's notification follows
 * late. */
static uint64_t least_count(const struct subject *subject)
{
    return subject->sampler.header == NULL ? subject->rounds : subject->rounds_before_batch;
}

static void assert_count_is_current(const struct subject *subject)
{
    const uint64_t before = least_count(subject);
    const uint64_t count = pmd_value(subject->sampler.fd, 1);

    assert_in_range(count, before, subject->rounds + 1);
}

static void on_storm(int signal, siginfo_t *info, void *context)
{
    const int saved_errno = errno;
    const struct subject *other = &subjects[storm_signals++ % SUBJECTS];

    (void)info;
    (void)context;
    if (signal == SIGALRM && self != NULL)
        assert_count_is_current(self);
    else if (signal == SIGUSR1)
        assert_count_is_current(other);
    else
        assert_int_equal(set_info(other->sampler.fd, 0).set_runs, 1);
    errno = saved_errno;
}

static void mask_storm(int how)
{
    sigset_t signals;

    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(STORM); i++)
        sigaddset(&signals, STORM[i]);
    pthread_sigmask(how, &signals, NULL);
}

/* Unlike a signal from another thread, a timer's often finds its thread in the middle of work. */
static timer_t own_timer(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};
    timer_t timer;

    event._sigev_un._tid = gettid();
    assert_ok(timer_create(CLOCK_MONOTONIC, &event, &timer));
    return timer;
}

static void interrupt_soon(timer_t timer, struct dice *dice)
{
    const struct itimerspec soon = {.it_value.tv_nsec = roll(dice, 1000, 60000)};

    assert_ok(timer_settime(timer, 0, &soon, NULL));
}

static void use_the_heap(void)
{
    for (int i = 0; i < 200; i++) {
        void *volatile block = malloc(PAST_TCACHE);
        free(block);
    }
}

static uint64_t hits_per_notification(const struct subject *subject)
{
    return (uint64_t)subject->period * (subject->sampler.header != NULL ? ENTRIES : 1);
}

/* A thread reads its own snapshot under a sequence count, which ThreadSanitizer takes for a race.
 */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the runtime's name
const char *__tsan_default_suppressions(void)
{
    return "race:calls/fastpath.c\n";
}

/* Its runtime would install these handlers through the library's hook, before it is ready. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the runtime's name
const char *__tsan_default_options(void)
{
    return "handle_segv=0:handle_sigbus=0:handle_sigfpe=0";
}

/* Its runtime has one saved mask for nested handlers, and so may leave every signal blocked. */
static bool has_every_notification(const struct subject *subject)
{
    sigset_t mask;

    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    if (sigismember(&mask, OVERFLOW)) {
        masks_repaired++;
        sigemptyset(&mask);
        pthread_sigmask(SIG_SETMASK, &mask, NULL);
    }
    return subject->notifications == subject->hits / hits_per_notification(subject);
}

/* ThreadSanitizer holds a signal back, and a masked context would miss the hits in between. */
static void hit(struct subject *subject, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        cause(EVENT_A, 1);
        subject->hits++;
        if (UNDER_TSAN)
            WAIT_UNTIL(has_every_notification(subject));
    }
}

static void set_up(struct subject *subject, unsigned index, struct dice *dice)
{
    subject->tid = gettid();
    subject->period = index < SAMPLERS ? roll(dice, 1, 12) : 0;
    if (subject->period != 0 && index % 2 == 0)
        subject->sampler = new_sampler(0, ENTRIES, 0);
    else
        subject->sampler.fd = new_context(0);

    const int fd = subject->sampler.fd;
    if (subject->period != 0)
        program_sampler(fd, 0, EVENT_A, subject->period);
    program_counter(fd, 1, EVENT_B);
    request_signal(fd, subject->tid, OVERFLOW);
    load_and_start(fd, subject->tid);
}

static void assert_totals(const struct subject *subject)
{
    const int fd = subject->sampler.fd;

    assert_int_equal(pmd_value(fd, 1), subject->rounds);
    if (subject->period == 0)
        return;
    assert_int_equal(subject->notifications, subject->hits / hits_per_notification(subject));
    assert_int_equal(pmd_value(fd, 0), PERIOD(subject->period) + subject->hits % subject->period);
    if (subject->sampler.header != NULL)
        assert_int_equal(subject->entries + samples_in(&subject->sampler),
                         subject->hits / subject->period);
}

static void *be_subject(void *argument)
{
    const unsigned index = (unsigned)((struct subject *)argument - subjects);
    struct dice dice = dice_for(index);
    timer_t timer = own_timer();

    self = argument;
    set_up(self, index, &dice);
    pthread_barrier_wait(&all_loaded);
    mask_storm(SIG_UNBLOCK);
    for (unsigned left = stress_size(60, 3000); left > 0; left--) {
        interrupt_soon(timer, &dice);
        use_the_heap();
        interrupt_soon(timer, &dice);
        if (self->period != 0)
            hit(self, roll(&dice, 1, 10));
        cause(EVENT_B, 1);
        self->rounds++;
        assert_int_equal(pmd_value(self->sampler.fd, 1), self->rounds);
        self->rounds_before_batch = self->rounds;
        if (roll(&dice, 0, 9) == 0) {
            assert_ok(pfm_stop(self->sampler.fd));
            assert_ok(pfm_start(self->sampler.fd, NULL));
        }
    }
    mask_storm(SIG_BLOCK);
    timer_delete(timer);
    working--;
    pthread_barrier_wait(&all_calm);
    assert_totals(self);
    if (self->sampler.header != NULL)
        unmap_buffer(self->sampler.header);
    assert_ok(close(self->sampler.fd));
    return NULL;
}

static void send_a_signal(struct dice *dice)
{
    assert_ok(tgkill(getpid(), subjects[roll(dice, 0, SUBJECTS - 1)].tid, STORM[roll(dice, 0, 1)]));
    sleep_us(50);
}

static void read_in_child(void *argument)
{
    const struct subject *subject = argument;

    assert_true(pmd_value(subject->sampler.fd, 1) >= least_count(subject));
    assert_ok(close(subject->sampler.fd));
}

static void fork_a_reader(struct dice *dice)
{
    assert_child_succeeds(child_start(read_in_child, &subjects[roll(dice, 0, SUBJECTS - 1)]));
    forks++;
}

static void open_and_close(struct dice *dice)
{
    const int copy = (int)assert_ok(dup(subjects[roll(dice, 0, SUBJECTS - 1)].sampler.fd));
    const int fd = new_context(PFMC_FL_RELAXED);

    program_counter(fd, 0, EVENT_FAULTS);
    load_and_start(fd, gettid());
    pmd_value(fd, 0);
    pmd_value(copy, 1);
    assert_ok(close(fd));
    assert_ok(close(copy));
    closes++;
}

static uint64_t progress(void)
{
    uint64_t rounds = 0;

    for (size_t i = 0; i < SUBJECTS; i++)
        rounds += subjects[i].rounds;
    return rounds;
}

static void load_a_library(struct dice *dice)
{
    /* ThreadSanitizer leaks 2 MB of address space at each dlopen, until fork fails with ENOMEM. */
    if (UNDER_TSAN)
        WAIT_UNTIL(progress() >= UINT64_C(4) * SUBJECTS * dlopens || working == 0);

    void *library = dlopen("libresolv.so.2", roll(dice, 0, 1) != 0 ? RTLD_NOW : RTLD_LAZY);

    assert_non_null(library);
    assert_int_equal(dlclose(library), 0);
    dlopens++;
}

struct nuisance {
    void (*once)(struct dice *dice);
    pthread_t thread;
};

static struct nuisance nuisances[] = {{.once = send_a_signal},
                                      {.once = fork_a_reader},
                                      {.once = open_and_close},
                                      {.once = load_a_library}};

static void *be_nuisance(void *argument)
{
    const struct nuisance *nuisance = argument;
    struct dice dice = dice_for(SUBJECTS + (unsigned)(nuisance - nuisances));
    timer_t timer = own_timer();

    pthread_barrier_wait(&all_loaded);
    mask_storm(SIG_UNBLOCK);
    do {
        interrupt_soon(timer, &dice);
        nuisance->once(&dice);
    } while (working > 0);
    mask_storm(SIG_BLOCK);
    timer_delete(timer);
    pthread_barrier_wait(&all_calm);
    return NULL;
}

/* ThreadSanitizer starts a thread of its own, which never ends. */
CASE_WITH(threads_keep_exact_totals_in_a_storm, .seconds = 120, .may_leak = UNDER_TSAN)
{
    uint64_t notifications = 0;

    need_breakpoints();
    need_descriptors(2048);
    mask_storm(SIG_BLOCK);
    handle_signal(OVERFLOW, on_overflow);
    for (size_t i = 0; i < COUNT_OF(STORM); i++)
        handle_signal(STORM[i], on_storm);
    pthread_barrier_init(&all_loaded, NULL, SUBJECTS + COUNT_OF(nuisances));
    pthread_barrier_init(&all_calm, NULL, SUBJECTS + COUNT_OF(nuisances));
    for (size_t i = 0; i < SUBJECTS; i++)
        assert_int_equal(pthread_create(&subjects[i].thread, NULL, be_subject, &subjects[i]), 0);
    for (struct nuisance *each = nuisances; each < nuisances + COUNT_OF(nuisances); each++)
        assert_int_equal(pthread_create(&each->thread, NULL, be_nuisance, each), 0);

    while (working > 0) {
        const uint64_t before = progress();
        WAIT_UNTIL(progress() > before || working == 0);
    }
    for (size_t i = 0; i < COUNT_OF(nuisances); i++)
        pthread_join(nuisances[i].thread, NULL);
    for (size_t i = 0; i < SUBJECTS; i++) {
        pthread_join(subjects[i].thread, NULL);
        notifications += subjects[i].notifications;
    }
    figure("%lu overflow signals, %u other signals, %u forks, %u closes, %u dlopens", notifications,
           storm_signals, forks, closes, dlopens);
    if (UNDER_TSAN)
        figure("ThreadSanitizer left a thread's signals blocked %u times", masks_repaired);
}

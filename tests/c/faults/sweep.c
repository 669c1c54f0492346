#include "faults/sweep.h"

#include "base/error.h"
#include "device/buffer.h"
#include "device/queue.h"
#include "faults/inject.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define USUAL_FAULTS 16 /* of each sweep */
#define MOST_FRAMES 12
#define MOST_DESCRIPTORS 32
#define NEVER INT64_MAX

/* The stand-ins use these from any thread. */
static atomic_int_fast64_t calls, live[RESOURCES];
static _Atomic int64_t failing = NEVER; /* the number of the call that is to fail */
static _Atomic resource failed_kind;
static const char *_Atomic failed_function;
static atomic_bool lasts;
static void *frames[MOST_FRAMES];
static int frame_count;

static struct {
    const char *call;
    bool going, just_failed, repeated;
    uint64_t results;
} attempt;

static char name[256];
static int complaints;
static int64_t faults_made, sweeps_made;

bool must_fail(resource kind, const char *function)
{
    const int64_t number = calls++;
    if (number == failing) {
        frame_count = backtrace(frames, MOST_FRAMES);
        failed_kind = kind;
        failed_function = function;
    } else if (!lasts || !failed_function || kind != failed_kind) {
        return false;
    }
    errno = ENOMEM;
    return true;
}

void count_live(resource kind, int change)
{
    live[kind] += change;
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", name);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\n");
    if (frame_count > 0)
        fprintf(stderr, "  after a %s fault here:\n", lasts ? "lasting" : "passing");
    backtrace_symbols_fd(frames, frame_count, STDERR_FILENO);
    complaints++;
}

bool is_going(void)
{
    return attempt.going;
}

bool begin_call(const char *text)
{
    attempt.call = text;
    attempt.just_failed = false;
    sgm_set_error("%s", "");
    return attempt.going;
}

static bool names_the_cause(sgm_status status, const char *message)
{
    if (failed_kind == DRIVER_OBJECTS)
        return *message && (status == SGM_ERROR_DEVICE || status == SGM_ERROR_MEMORY);
    return (status == SGM_ERROR_MEMORY || status == SGM_ERROR_FILE) &&
           strstr(message, failed_kind == THREADS ? "thread" : "memory");
}

void end_call(sgm_status status)
{
    if (status == SGM_OK)
        return;
    if (!failed_function || attempt.repeated || !names_the_cause(status, sgm_last_error()))
        complain("%s gave status %d%s: %s", attempt.call, (int)status,
                 attempt.repeated ? " after the fault had passed" : "", sgm_last_error());
    attempt.going = false;
    attempt.just_failed = true;
}

bool repeats_call(void)
{
    if (!attempt.just_failed || !failed_function || lasts || attempt.repeated)
        return false;
    attempt.going = attempt.repeated = true;
    return true;
}

void witness(const void *bytes, size_t size)
{
    if (attempt.going)
        attempt.results = sgm_hash(attempt.results, bytes, size);
}

void witness_text(const char *text)
{
    witness(text, text ? strlen(text) + 1 : 0);
}

static void run_once(sgm_device *device, work run, const void *subject)
{
    attempt.going = true;
    attempt.repeated = false;
    attempt.results = SGM_HASH_START;
    release_arrays();
    calls = 0;
    run(device, subject);
    failing = NEVER;
    failed_function = NULL;
}

typedef struct census {
    int64_t counts[RESOURCES + 1]; /* and descriptors */
} census;

/* What a device keeps for reuse is given up first. Drivers open descriptors as they see fit. */
static census take_census(sgm_device *device)
{
    sgm_free_idle_queues(device->host);
    sgm_free_idle_queues(device);
    sgm_free_idle_buffers(device);
    census now = {{live[MEMORY], live[THREADS], live[DRIVER_OBJECTS]}};
    for (int file = 0; is_cpu(device) && file < MOST_DESCRIPTORS; file++)
        now.counts[RESOURCES] += fcntl(file, F_GETFD) >= 0;
    return now;
}

static void try_fault(sgm_device *device, work run, const void *subject, int64_t number,
                      bool lasting, uint64_t wanted)
{
    static const char *const names[] = {"allocations", "threads", "driver objects", "descriptors"};
    const census before = take_census(device);
    frame_count = 0;
    lasts = lasting;
    failing = number;
    run_once(device, run, subject);
    if (!attempt.going)
        run_once(device, run, subject);
    if (attempt.going && attempt.results != wanted)
        complain("the results differ");
    const census after = take_census(device);
    for (int i = 0; i < SGM_COUNT_OF(names); i++)
        if (after.counts[i] != before.counts[i])
            complain("%" PRId64 " %s leaked", after.counts[i] - before.counts[i], names[i]);
    faults_made += frame_count > 0;
}

/* The instruction sets allocate alike, so the usual run takes the first, which is the best. */
static bool is_repeat(const sgm_device *device)
{
    static int first_set = -1;
    if (is_full_run() || !is_cpu(device))
        return false;
    if (first_set < 0)
        first_set = device->index;
    return device->index != first_set;
}

void sweep(sgm_device *device, work run, const void *subject, const char *format, ...)
{
    if (is_repeat(device))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    sweeps_made++;

    /* The first run compiles kernels, loads libraries and starts the device's threads. */
    const int complaints_before = complaints;
    frame_count = 0;
    run_once(device, run, subject);
    const uint64_t wanted = attempt.results;
    if (attempt.going)
        try_fault(device, run, subject, NEVER, false, wanted);
    if (complaints > complaints_before)
        return;

    const int64_t ways = 2 * calls;
    const int64_t step =
        is_full_run() ? 1 : sgm_divide_up(ways, is_brief_run() ? USUAL_FAULTS / 4 : USUAL_FAULTS);
    for (int64_t first = 0; first < ways; first += step) {
        const int64_t way = random_between(first, sgm_min(first + step, ways) - 1);
        try_fault(device, run, subject, way / 2, way % 2, wanted);
    }
}

void finish_sweeps(void)
{
    const int count = complaints;
    print_message("%" PRId64 " faults in %" PRId64 " sweeps\n", faults_made, sweeps_made);
    const bool is_idle = sweeps_made > 0 && faults_made == 0;
    complaints = 0;
    faults_made = sweeps_made = 0;
    assert_int_equal(count, 0);
    assert_false(is_idle);
}

bool is_affordable(const sgm_device *device, bool basic)
{
    return basic || is_full_run() || is_cpu(device) || device->info.is_gpu;
}

#include "shell/progress.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* Short jobs show nothing, and long ones change their line slowly enough to be read. */
static const double update_seconds = 0.2;

static atomic_int interrupt;
static bool line_is_shown;

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

progress start_progress(double signal_seconds, bool quiet)
{
    const double now = clock_seconds();
    return (progress){signal_seconds, now, now + update_seconds, !quiet && isatty(STDERR_FILENO),
                      0};
}

static phrase pace_phrase(double speed)
{
    return phrase_of(speed >= 100 && speed < 1e12 ? "%.0fx real time" : "%.3gx real time", speed);
}

static void show(const progress *meter, double fraction, double now)
{
    const bool is_last_pass = meter->last_pass_started > 0;
    const double elapsed = now - (is_last_pass ? meter->last_pass_started : meter->started);
    const double speed = meter->signal_seconds * fraction / elapsed;
    const phrase left = duration_phrase(fmax(1, round(elapsed * (1 - fraction) / fraction)));
    const phrase pace = phrase_of("%s, ", pace_phrase(speed).text);
    fprintf(stderr, "\r%s%3.0f%%, %s%s left\033[K", is_last_pass ? "finishing: " : "",
            floor(100 * fraction), speed > 0 ? pace.text : "", left.text);
    line_is_shown = true;
}

bool update_progress(void *user, double fraction)
{
    progress *meter = user;
    const double now = clock_seconds();
    if (meter->visible && fraction > 0 && now >= meter->next_update) {
        meter->next_update = now + update_seconds;
        show(meter, fraction, now);
    }
    return !interrupt;
}

bool update_last_pass(void *user, double fraction)
{
    progress *meter = user;
    if (meter->last_pass_started == 0)
        meter->last_pass_started = clock_seconds();
    return update_progress(meter, fraction);
}

phrase speed_phrase(const progress *meter)
{
    const double elapsed = clock_seconds() - meter->started;
    if (meter->signal_seconds == 0)
        return phrase_of("in %s", duration_phrase(elapsed).text);
    return phrase_of("in %s (%s)", duration_phrase(elapsed).text,
                     pace_phrase(meter->signal_seconds / elapsed).text);
}

void erase_progress(void)
{
    if (line_is_shown)
        fputs("\r\033[K", stderr);
    line_is_shown = false;
}

static void note_interrupt(int number)
{
    interrupt = number;
}

void defer_interrupts(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction deferring = {.sa_handler = note_interrupt,
                                        .sa_flags = SA_RESETHAND | SA_RESTART};
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction before;
        sigaction(numbers[i], NULL, &before);
        if (before.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(numbers[i], &deferring, NULL);
    }
}

void await_interrupt(void)
{
    /* Any thread may get the signal, so this one looks now and then. */
    const struct timespec moment = {.tv_nsec = 50000000};
    while (!interrupt)
        nanosleep(&moment, NULL);
    interrupt = 0;
}

void obey_interrupt(void)
{
    if (interrupt) {
        signal(interrupt, SIG_DFL);
        raise(interrupt);
    }
}

/* The progress of long work, and stopping it cleanly. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "shell/text.h"

typedef struct progress {
    double signal_seconds; /* how much of the recording the work covers; 0 if unknown */
    double started;
    double next_update;
    bool visible;
    double last_pass_started; /* 0 until then */
} progress;

/* Seconds on a clock that never goes back. */
double clock_seconds(void);

progress start_progress(double signal_seconds, bool quiet);

/* An sgm_progress callback for a `progress`. False once the user has interrupted. */
bool update_progress(void *meter, double fraction);

/* Likewise for the pass in which a writer finishes its file. */
bool update_last_pass(void *meter, double fraction);

/* "in 1.2 s (50x real time)", for work that has just ended. */
phrase speed_phrase(const progress *meter);

/* Takes the progress line, if there is one, off the terminal. */
void erase_progress(void);

/* From now on Ctrl-C, a hang-up or SIGTERM cancels the work at its next update, so that unfinished
 * files are removed. The same signal again ends the program at once. */
void defer_interrupts(void);

/* Sleeps until such a signal has come. For a program that is meant to be ended so, it then counts
 * as obeyed. */
void await_interrupt(void);

/* Ends the program by the signal that was deferred, if any, so that a calling script stops too. */
void obey_interrupt(void);

#endif

/* What an operation provides, and what it is given. An operation describes a problem and offers
 * candidates; the tuner picks one; the driver cuts each call into pieces that the candidate can
 * take as they are. */
#ifndef SGM_PLAN_OPERATION_H
#define SGM_PLAN_OPERATION_H

#include "backends/backends.h"
#include "device/kernel.h"
#include "sigmill/plan.h"

#define SGM_MAX_CANDIDATES 16
#define SGM_MAX_TABLES 4
#define SGM_MAX_COUNTS 2

/* Part of a call. A candidate's pieces have outputs, lie on the plan's device, have the plan's
 * layouts, and can be bound to a kernel. */
typedef struct sgm_piece {
    sgm_view operands[SGM_MAX_OPERANDS]; /* the inputs, then the outputs */
    int64_t first_row;                   /* the channel that row 0 is */
    int64_t input_position, output_position;
    int64_t sizes[4]; /* for an operation that cuts its own calls */
    /* With `any_strides`, the piece may stand for several, each so many elements past the last. */
    int64_t planes, plane_strides[SGM_MAX_OPERANDS];
    int64_t input_end; /* the position that the whole call's input ends at */
    bool accumulate;   /* the outputs hold the fold of earlier input, to be merged with this */
    /* Where to add what the operation counts: `counts` on the CPU, and on a GPU the 32-bit words of
     * `tally`. */
    atomic_int_fast64_t *counts;
    sgm_buffer *tally;
    sgm_buffer *state; /* of all the call's rows, if its pieces hand one on */
} sgm_piece;

/* Constants that a candidate prepares: on the host, and for a GPU on the device too. */
typedef struct sgm_table {
    void *host;
    sgm_buffer *buffer;
} sgm_table;

typedef struct sgm_drive sgm_drive;
typedef struct sgm_problem sgm_problem;
typedef struct sgm_candidate sgm_candidate;

/* A candidate, applied to one problem on one device. */
typedef struct sgm_solver {
    const sgm_candidate *candidate;
    const sgm_problem *problem;
    sgm_device *device;
    sgm_table tables[SGM_MAX_TABLES];
    void *state; /* whatever else the candidate prepares */
    void (*free_state)(void *state);
} sgm_solver;

struct sgm_candidate {
    const char *name;
    int variant; /* tells apart candidates that share their functions */
    /* Why it cannot solve the problem, or NULL if it can. May itself be NULL. */
    const char *(*declines)(const sgm_solver *solver);
    /* The rule of thumb: the candidate with the least wins. NULL is as 1. */
    double (*estimate)(const sgm_solver *solver);
    /* Fills the tables and the state. May be NULL. */
    sgm_status (*prepare)(sgm_solver *solver);
    sgm_status (*run)(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece);
};

typedef sgm_status (*sgm_cutter)(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive);

typedef struct sgm_operation {
    const char *name;
    /* The simplest first, and ending with NULL. */
    const sgm_candidate *const *cpu_candidates;
    const sgm_candidate *const *gpu_candidates;
    /* The text of its kernels, ending with NULL; stored choices lapse when it changes. */
    const char *const *kernels;
    /* Ends the refusal of a call with the wrong number of arrays. May be NULL. */
    const char *count_advice;
    int counts;      /* how many things it counts */
    bool in_place;   /* an output may be the very elements of an input */
    bool folds;      /* an output's input may come in several pieces: see `accumulate` */
    bool whole_rows; /* each output needs all of its row, so pieces are only cut between rows */
    bool all_rows;   /* each output needs all rows of its instant, so pieces are only cut in time */
    bool any_strides; /* its candidates take any, so that layouts are only hints; see `planes` */
    /* Checks a whole call's lengths and positions. NULL wants all lengths equal. */
    sgm_status (*check)(const sgm_problem *problem, const sgm_piece *call);
    /* The samples of a call's input that some of its outputs need. NULL means the same range. */
    sgm_range (*needs)(const sgm_problem *problem, const sgm_piece *call, sgm_range outputs);
    /* The two above serve operands that are the same channels of samples. An operation on arrays
     * of another kind checks and cuts its calls itself, with plan/driver.h, and gives the tuner a
     * shape that is small enough to try, unless that has `whole_rows`. */
    sgm_cutter cut;
    bool cuts_channels; /* its `cut` takes channels of samples, so the tuner can cut a trial too */
    /* Releases what the parameters point to. May be NULL. */
    void (*release)(void *parameters);
} sgm_operation;

struct sgm_problem {
    const sgm_operation *operation;
    void *parameters; /* the operation's own: one allocation, which the problem owns */
    int inputs, outputs;
    sgm_layout layouts[SGM_MAX_OPERANDS];
    bool broadcast[SGM_MAX_OPERANDS]; /* an input of one channel, seen with a row stride of 0 */
    bool wide[SGM_MAX_OPERANDS];      /* its samples have an axis even if their width is 1 */
    sgm_piece shape;                  /* a typical call, without memory */
    sgm_cost cost;                    /* of that call, with the arrays on the host */
    double repeats;                   /* how many such calls are expected; 0 is as 1 */
    char key[64];         /* whatever else decides which candidate is fastest, in size classes */
    sgm_buffer *resident; /* where the input already is, which settles "auto"; may be NULL */
    /* The plan that does this one's work, and whose candidates it reports; may be NULL. */
    const sgm_plan *delegate;
};

/* For the `check` of an operation that takes a signal only as a whole. */
sgm_status sgm_check_whole_input(const sgm_piece *call);

/* A `check` for a call whose one output is any range of the positions of its one input. */
sgm_status sgm_check_outputs_within(const sgm_problem *problem, const sgm_piece *call);

/* Adds an operand like `array`, a checked one whose last axis is time. Inputs come first. */
void sgm_problem_add(sgm_problem *problem, const sgm_array *array, bool is_output);

/* Adds an input with the first one's shape that is one planar channel, repeated. */
void sgm_problem_add_broadcast(sgm_problem *problem);

/* Adds an output with the first input's rows. */
void sgm_problem_add_output(sgm_problem *problem, sgm_type type, int width, int64_t samples,
                            sgm_layout layout);

/* Sets the cost, once the operands are there. */
void sgm_problem_set_cost(sgm_problem *problem, double operations_an_output, sgm_type precision);

/* Makes a plan. It takes over the problem's parameters, even if it fails. */
sgm_status sgm_plan_create(sgm_device *device, const sgm_problem *problem, const char *candidate,
                           sgm_tune tune, sgm_plan **plan);

/* Fills a table with `values` as `precision`, followed by zeros up to `room` entries. Release it
 * even if this fails. */
sgm_status sgm_table_fill(sgm_table *table, sgm_device *device, sgm_type precision,
                          const double *values, int64_t count, int64_t room);
/* The same for `count` 32-bit words, which are kept as they are. */
sgm_status sgm_table_fill_words(sgm_table *table, sgm_device *device, const uint32_t *words,
                                int64_t count);
void sgm_table_release(sgm_table *table);

/* The same for one of a solver's tables. */
sgm_status sgm_solver_set_table(sgm_solver *solver, int index, sgm_type precision,
                                const double *values, int64_t count, int64_t room);

#endif

/* What a stage declares and provides. The stream does the rest: chunks, positions, history, the
 * ends of the signal, and channels that pass through. Sinks, the fourth kind, are in sink.h. */
#ifndef SGM_PIPELINE_STAGE_H
#define SGM_PIPELINE_STAGE_H

#include "pipeline/signal.h"
#include "plan/operation.h"
#include "plan/reach.h"
#include "sigmill/pipeline.h"

#define SGM_MAX_STAGE_OPTIONS 12

typedef struct sgm_stage sgm_stage;
typedef struct sgm_mixing sgm_mixing;

/* One run of a stage. The views are planar and on the pipeline's device. The input is just the
 * window that the outputs need, and the stage's edge mode applies past the ends of that window. */
typedef struct sgm_step {
    sgm_view input, output;
    int64_t input_position, output_position;
    sgm_queue *queue;
    sgm_buffer *state; /* a recursive stage's, as its last step left it */
    bool fresh;        /* there was no last step, so the state holds nothing yet */
} sgm_step;

/* The steps that a stage is to be made ready for. */
typedef struct sgm_setting {
    sgm_device *device;
    sgm_array chunk; /* the shape of a typical input, or of its parts */
    double repeats;
} sgm_setting;

typedef struct sgm_stage_methods {
    /* A fitted stage is shown its sample of the input, a chunk at a time, before it is prepared.
     * NULL for the other kinds. */
    sgm_status (*learn)(sgm_stage *stage, sgm_queue *queue, const sgm_view *chunk);
    /* It then fills in its `fit`. That is all that `prepare` may go by, since a stored fit takes
     * the place of both. */
    sgm_status (*conclude)(sgm_stage *stage);
    sgm_status (*prepare)(sgm_stage *stage, const sgm_setting *setting);
    sgm_status (*run)(const sgm_stage *stage, const sgm_step *step);
    /* Releases what the stage's parameters point to, if it has any. May be NULL. */
    void (*release)(void *parameters);
    /* It takes a complex signal too, by running its plan on each part (parts.h). */
    bool by_parts;
    /* It takes a complex signal too, as it is. Its output may be of the other kind. */
    bool takes_complex;
    /* Each output channel depends on that input channel alone, so any group may run by itself. */
    bool by_channel;
    /* A step of any size works through all of its window, so tiny ones are gathered (pace.h). */
    bool repeats_reach;
} sgm_stage_methods;

struct sgm_stage {
    const sgm_stage_methods *methods;
    void *parameters;   /* one allocation, which the stage owns */
    sgm_plan *plan;     /* likewise; may be NULL */
    sgm_mixing *mixing; /* likewise; only a matrix has one (stages/matrix.h) */
    sgm_signal *output;
    sgm_reach reach;
    double operations;  /* for each output sample */
    bool wants_float64; /* as sgm_cost has it */
    /* A recursive stage carries this many bytes from step to step. For random access it starts
     * afresh `warm_up` outputs early, by when it has forgotten how it started. */
    int64_t state_bytes, warm_up;
    /* A fitted stage says how much it will learn, and the pipeline makes the room. */
    int64_t fit_rows, fit_columns;
    double *fit;
    /* The pipeline sets these, for the digital channels that go around the stage. */
    sgm_reach needs;   /* `reach`, widened by theirs */
    sgm_plan *digital; /* NULL where a copy will do */
};

typedef struct sgm_stage_class sgm_stage_class;

typedef struct sgm_tap_budget {
    int64_t spent, limit; /* 0 is no limit */
} sgm_tap_budget;

/* A stage's text, taken apart. */
typedef struct sgm_arguments {
    const sgm_stage_class *class;
    double *numbers;
    int64_t count;
    const char *values[SGM_MAX_STAGE_OPTIONS]; /* as the class lists its options; NULL if absent */
    bool for_group; /* the signal is some channels of one that the stage has accepted */
    sgm_tap_budget *taps;
} sgm_arguments;

struct sgm_stage_class {
    sgm_stage_info info;
    int64_t least_numbers, most_numbers;
    int variant; /* tells apart classes that share `configure` */
    /* Fills in the stage, which arrives with no reach, and with its input's description as
     * `output`. The pipeline derives the output's rate and length from the reach. */
    sgm_status (*configure)(sgm_stage *stage, const sgm_arguments *arguments);
};

/* All stages, ending with NULL. */
extern const sgm_stage_class *const sgm_stage_classes[];

/* For `configure`: the input's sample rate, which must be known. */
sgm_status sgm_stage_rate(const sgm_stage *stage, double *rate);

/* For `configure`, before it designs a filter of so many taps. */
sgm_status sgm_stage_spend_taps(const sgm_arguments *arguments, int64_t count);

/* A view as the stage's plan takes it. */
sgm_array sgm_stage_array(const sgm_stage *stage, const sgm_view *view);

/* Submits a call at the step's positions, on its queue. */
sgm_status sgm_step_submit(const sgm_plan *plan, const sgm_step *step, const sgm_array *input,
                           const sgm_array *output);

/* The option whose choices are an sgm_edge, with either default. */
#define SGM_EDGE_HELP "what lies past the ends of the signal"
extern const sgm_stage_option sgm_zeros_edge_option, sgm_reflect_edge_option;

/* A `run` for the stages that are just their plan. */
sgm_status sgm_stage_run_plan(const sgm_stage *stage, const sgm_step *step);

/* Gives the stage a plan for a problem that it has described for the setting's chunk. */
sgm_status sgm_stage_make_plan(sgm_stage *stage, const sgm_setting *setting, sgm_problem *problem);

#endif

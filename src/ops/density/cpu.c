/* The density candidate of the CPU: each set's bandwidth, its peaks, and storing its results. */
#include "ops/density/cpu.h"

#include "device/tiles.h"

#include <float.h>
#include <string.h>

/* The operations that a tiling counts as one. */
#define OPERATIONS_A_COST 8

typedef struct density_job {
    const sgm_density *density;
    const sgm_piece *piece;
    int isa;
    bool interleaved;
} density_job;

typedef struct workspace {
    double block[SGM_SET_BLOCK];
    sgm_select_scratch selecting;
    double rest[]; /* for sgm_set_curve(), and then the curve */
} workspace;

/* Results are rounded before they are used further, so that they agree with each other. */
static double rounded(sgm_type type, double value)
{
    return type == SGM_F32 ? (float)value : value;
}

static void store(const sgm_view *output, void *set, int64_t first, const double *values,
                  int64_t count)
{
    if (output->type == SGM_F64)
        memcpy((double *)set + first, values, (size_t)count * sizeof *values);
    else
        for (int64_t i = 0; i < count; i++)
            ((float *)set)[first + i] = (float)values[i];
}

static double rule_of_thumb(const double *summary)
{
    const double deviation = summary[SGM_DENSITY_DEVIATION];
    const double middle = summary[SGM_DENSITY_UPPER_QUARTILE] - summary[SGM_DENSITY_LOWER_QUARTILE];
    const double spreads[] = {fmin(deviation, middle / SGM_DENSITY_QUARTILE_SPAN), deviation,
                              fabs(summary[SGM_DENSITY_MEAN]), 1};
    /* The deviation of a single value is NaN, which ends the search. */
    const double *spread = spreads;
    while (*spread == 0)
        spread++;
    return SGM_DENSITY_RULE_FACTOR * *spread * pow(summary[SGM_DENSITY_COUNT], -0.2);
}

static void choose_range(const sgm_density_options *options, sgm_type type, double *summary)
{
    if (summary[SGM_DENSITY_COUNT] == 0) {
        summary[SGM_DENSITY_BANDWIDTH] = summary[SGM_DENSITY_FROM] = summary[SGM_DENSITY_TO] = NAN;
        return;
    }
    const double unadjusted = options->bandwidth > 0 ? options->bandwidth : rule_of_thumb(summary);
    summary[SGM_DENSITY_BANDWIDTH] = rounded(type, options->adjust * unadjusted);
    const double beyond = sgm_rounded_product(options->cut, summary[SGM_DENSITY_BANDWIDTH]);
    summary[SGM_DENSITY_FROM] =
        rounded(type, isnan(options->from) ? summary[SGM_DENSITY_MIN] - beyond : options->from);
    summary[SGM_DENSITY_TO] =
        rounded(type, isnan(options->to) ? summary[SGM_DENSITY_MAX] + beyond : options->to);
}

/* A curve's peaks as they are found. */
typedef struct peak_list {
    const sgm_density_options *options;
    const double *summary, *curve;
    const sgm_view *output;
    void *set;
    int64_t room, count;
} peak_list;

static void add_peak(peak_list *peaks, int64_t point)
{
    const int64_t index = peaks->count++;
    if (index >= peaks->room)
        return;
    const int64_t last = peaks->options->points - 1;
    const double from = peaks->summary[SGM_DENSITY_FROM];
    const double to = peaks->summary[SGM_DENSITY_TO];
    const double position = from + sgm_rounded_product((double)point, (to - from) / (double)last);
    const double fields[] = {point == last ? to : position, peaks->curve[point], (double)point};
    store(peaks->output, peaks->set, index * SGM_DENSITY_PEAK_FIELDS, fields,
          SGM_DENSITY_PEAK_FIELDS);
}

static void find_peaks(peak_list *peaks, sgm_type type)
{
    const double *curve = peaks->curve;
    const int64_t points = peaks->options->points;
    int64_t highest = 0;
    double most = 0;
    for (int64_t i = 0; i < points; i++) {
        highest = curve[i] > most ? i : highest;
        most = curve[i] > most ? curve[i] : most;
    }
    const double floor = rounded(type, rounded(type, peaks->options->peak_threshold) * most);
    int64_t top = 0; /* where the curve last rose to, unless it has fallen since */
    for (int64_t i = 1; i < points; i++) {
        if (curve[i] < curve[i - 1] && top > 0 && curve[top] > floor)
            add_peak(peaks, top);
        if (curve[i] != curve[i - 1])
            top = curve[i] > curve[i - 1] ? i : 0;
    }
    if (peaks->count == 0 && most > 0)
        add_peak(peaks, highest);
}

static int64_t store_peaks(const density_job *job, int64_t row, int64_t index,
                           const double *summary, const double *curve)
{
    const sgm_density *density = job->density;
    const sgm_view *output = &job->piece->operands[density->peaks];
    peak_list peaks = {&density->options, summary, curve, output, NULL, 0, 0};
    if (density->peaks) {
        peaks.set = sgm_view_at(output, row, index);
        peaks.room = density->options.peak_room;
    }
    find_peaks(&peaks, output->type);
    for (int64_t i = peaks.count * SGM_DENSITY_PEAK_FIELDS;
         i < peaks.room * SGM_DENSITY_PEAK_FIELDS; i++)
        store(output, peaks.set, i, &(const double){NAN}, 1);
    return peaks.count;
}

static void estimate(const density_job *job, int64_t row, int64_t index, workspace *space)
{
    const sgm_density *density = job->density;
    const sgm_view *operands = job->piece->operands;
    const sgm_type type = operands[0].type;
    const int64_t points = density->options.points;
    sgm_set set = {
        .reader = sgm_density_kernels_for(job->isa, type),
        .kernels = sgm_density_kernels_for(job->isa, SGM_F64),
        .samples = sgm_view_part(&operands[0], (sgm_range){row, row + 1},
                                 sgm_density_set(density, job->piece, index)),
        .skip_zeros = density->options.skip_zeros,
        .block = space->block,
        .held = -1,
    };
    double summary[SGM_DENSITY_FIELDS];
    sgm_set_describe(&set, &space->selecting, summary);
    choose_range(&density->options, type, summary);

    double *curve = space->rest + sgm_curve_scratch(density);
    const bool exists = sgm_set_curve(&set, density, summary, type == SGM_F32 ? FLT_MAX : DBL_MAX,
                                      space->rest, curve);
    for (int64_t i = 0; i < points; i++)
        curve[i] = exists ? rounded(type, curve[i]) : NAN;
    const sgm_view *curves = &operands[density->curves];
    if (density->curves)
        store(curves, sgm_view_at(curves, row, index), 0, curve, points);
    summary[SGM_DENSITY_PEAKS] = (double)store_peaks(job, row, index, summary, curve);
    const sgm_view *summaries = &operands[SGM_DENSITY_SUMMARIES];
    store(summaries, sgm_view_at(summaries, row, index), 0, summary, SGM_DENSITY_FIELDS);
}

/* In the order that finds a set's samples in the cache, where the last one left them. */
static void estimate_tile(void *context, sgm_range rows, sgm_range sets, void *scratch)
{
    const density_job *job = context;
    const int64_t inner = sgm_range_size(job->interleaved ? rows : sets);
    for (int64_t i = 0; i < sgm_range_size(rows) * sgm_range_size(sets); i++)
        estimate(job, rows.begin + (job->interleaved ? i % inner : i / inner),
                 sets.begin + (job->interleaved ? i / inner : i % inner), scratch);
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_problem *problem = solver->problem;
    const sgm_density *density = problem->parameters;
    density_job job = {density, piece, solver->device->index,
                       problem->layouts[0] == SGM_INTERLEAVED};
    const int64_t doubles = sgm_curve_scratch(density) + density->options.points;
    const sgm_tiling tiling = {
        .rows = piece->operands[0].rows,
        .samples = piece->operands[SGM_DENSITY_SUMMARIES].samples,
        .layout = problem->layouts[0],
        .cost = sgm_density_operations(density, piece) / OPERATIONS_A_COST,
        .scratch_bytes = (int64_t)sizeof(workspace) + doubles * (int64_t)sizeof(double),
    };
    return sgm_for_tiles(queue, &tiling, estimate_tile, &job);
}

const sgm_candidate *const sgm_density_cpu_candidates[] = {
    &(const sgm_candidate){.name = "direct", .run = run},
    NULL,
};

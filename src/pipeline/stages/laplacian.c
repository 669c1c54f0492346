/* The laplacian stage. Hjorth's form is each channel less the mean of its nearest neighbours, which
 * are weighted by the inverse of their distances. The other is that of a spherical spline. */
#include "base/memory.h"
#include "design/spline.h"
#include "pipeline/stages/matrix.h"

#include <math.h>
#include <string.h>

#define MOST_NEIGHBOURS 64

/* Squared distances within this share of each other are equal. Positions in a file have few digits,
 * and the neighbours of a regular layout must not depend on their rounding. */
#define TIE 1e-3

static const sgm_stage_option method_option = {
    "method", "hjorth|spline", "hjorth",
    "from the nearest channels, or from a spline over a sphere"};
static const sgm_stage_option stiffness_option = {"stiffness", "M", "4", "the spline's order"};
static const sgm_stage_option smoothing_option = {"smoothing", "LAMBDA", "1e-5",
                                                  "how far the spline may miss the channels"};
static const sgm_stage_option radius_option = {"radius", "CM", "10", "of the head, for a spline"};
static const sgm_stage_option neighbours_option = {
    "neighbours", "N", "4",
    "how many of the nearest channels, with any others as near as the last"};
static const sgm_stage_option exclude_option = {
    "exclude", "LIST", NULL, "channels that enter no other's result, by position, as in 1+10-12"};

typedef struct layout {
    const sgm_signal *signal;
    const sgm_mixing *mixing;
    int64_t wanted;
    bool *excluded;  /* for each channel */
    double *squares; /* for each column, of its distance from the centre; infinite if it is out */
    double *limits;  /* for each row, the largest square of a neighbour */
} layout;

static const sgm_channel *channel_of(const layout *own, int64_t column)
{
    return &own->signal->channels[own->mixing->channels[column]];
}

static void measure_from(const layout *own, int64_t centre)
{
    const sgm_channel *from = channel_of(own, centre);
    for (int64_t i = 0; i < own->mixing->columns; i++) {
        const sgm_channel *to = channel_of(own, i);
        double sum = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double step = to->position[axis] - from->position[axis];
            sum += step * step;
        }
        const bool is_out =
            i == centre || to->shank != from->shank || own->excluded[own->mixing->channels[i]];
        own->squares[i] = is_out ? INFINITY : sum;
    }
}

/* Sets a row's limit, and adds its weights to the count. */
static sgm_status find_neighbours(const layout *own, int64_t centre, int64_t *count)
{
    double nearest[MOST_NEIGHBOURS + 1] = {0};
    int64_t found = 0;
    measure_from(own, centre);
    for (int64_t i = 0; i < own->mixing->columns; i++) {
        if (own->squares[i] == 0)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "the channels %.40s and %.40s have the same position; leave one out",
                            channel_of(own, centre)->name, channel_of(own, i)->name);
        if (isinf(own->squares[i]))
            continue;
        int64_t place = found;
        for (; place > 0 && nearest[place - 1] > own->squares[i]; place--)
            nearest[place] = nearest[place - 1];
        nearest[place] = own->squares[i];
        found = sgm_min(found + 1, own->wanted);
    }
    if (found == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "channel %" PRId64 " (%.40s) has no neighbour on its shank; leave it out, "
                        "or exclude fewer",
                        own->mixing->channels[centre], channel_of(own, centre)->name);
    own->limits[centre] = nearest[found - 1];
    ++*count;
    for (int64_t i = 0; i < own->mixing->columns; i++)
        *count += own->squares[i] * (1 - TIE) <= own->limits[centre];
    return SGM_OK;
}

static void fill_row(const layout *own, int64_t centre, sgm_sparse_rows *rows)
{
    const int64_t start = rows->starts[centre];
    int64_t end = start;
    double total = 0;
    rows->columns[end] = centre;
    rows->weights[end++] = 1;
    measure_from(own, centre);
    for (int64_t i = 0; i < own->mixing->columns; i++) {
        if (own->squares[i] * (1 - TIE) <= own->limits[centre]) {
            rows->columns[end] = i;
            rows->weights[end] = 1 / sqrt(own->squares[i]);
            total += rows->weights[end++];
        }
    }
    for (int64_t i = start + 1; i < end; i++)
        rows->weights[i] /= -total;
    rows->starts[centre + 1] = end;
}

static sgm_status make_hjorth(sgm_stage *stage, const sgm_arguments *arguments, layout *own)
{
    const int64_t columns = own->mixing->columns;
    SGM_TRY(sgm_option_forbid(arguments, &stiffness_option, "method=spline"));
    SGM_TRY(sgm_option_forbid(arguments, &smoothing_option, "method=spline"));
    SGM_TRY(sgm_option_forbid(arguments, &radius_option, "method=spline"));
    SGM_TRY(sgm_option_count(arguments, &neighbours_option, MOST_NEIGHBOURS, &own->wanted));
    int64_t count = 0;
    for (int64_t centre = 0; centre < columns; centre++)
        SGM_TRY(find_neighbours(own, centre, &count));
    sgm_sparse_rows *rows = NULL;
    SGM_TRY(sgm_stage_make_rows(stage, count, &rows));
    for (int64_t centre = 0; centre < columns; centre++)
        fill_row(own, centre, rows);
    return SGM_OK;
}

static sgm_status read_spline(const sgm_arguments *arguments, sgm_spline *spline)
{
    SGM_TRY(sgm_option_forbid(arguments, &neighbours_option, "method=hjorth"));
    SGM_TRY(sgm_option_number(arguments, &stiffness_option, &spline->stiffness));
    SGM_TRY(sgm_option_number(arguments, &smoothing_option, &spline->smoothing));
    SGM_TRY(sgm_option_number(arguments, &radius_option, &spline->radius));
    if (spline->stiffness < 2 || spline->stiffness > 10 || spline->smoothing < 0 ||
        spline->radius <= 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "stiffness is %g, smoothing %g and radius %g; they must be 2 to 10, 0 or "
                        "more, and over 0",
                        spline->stiffness, spline->smoothing, spline->radius);
    if (spline->count > SGM_MAX_SPLINE_SITES)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "it has %" PRId64 " channels, and a spline takes %d; use method=hjorth",
                        spline->count, SGM_MAX_SPLINE_SITES);
    return SGM_OK;
}

static sgm_status make_spline(sgm_stage *stage, const sgm_arguments *arguments, const layout *own)
{
    const int64_t count = own->mixing->columns;
    double positions[3 * SGM_MAX_SPLINE_SITES];
    bool excluded[SGM_MAX_SPLINE_SITES];
    sgm_spline spline = {.count = count, .positions = positions, .excluded = excluded};
    SGM_TRY(read_spline(arguments, &spline));
    sgm_sparse_rows *rows = NULL;
    SGM_TRY(sgm_stage_make_rows(stage, count * count, &rows));
    for (int64_t i = 0; i < count; i++) {
        memcpy(positions + 3 * i, channel_of(own, i)->position, 3 * sizeof *positions);
        excluded[i] = own->excluded[own->mixing->channels[i]];
        rows->starts[i + 1] = (i + 1) * count;
        for (int64_t j = 0; j < count; j++)
            rows->columns[i * count + j] = j;
    }
    SGM_TRY(sgm_spline_laplacian(&spline, rows->weights));
    const char *before = channel_of(own, 0)->unit;
    char *unit = sgm_format("%s/cm²", *before ? before : "unit");
    const sgm_status status = unit ? sgm_stage_change_unit(stage, unit) : SGM_ERROR_MEMORY;
    free(unit);
    return status;
}

static sgm_status make_rows(sgm_stage *stage, const sgm_arguments *arguments, layout *own)
{
    int is_spline = 0;
    SGM_TRY(sgm_option_choice(arguments, &method_option, &is_spline));
    SGM_TRY(sgm_read_excluded(sgm_option_text(arguments, &exclude_option),
                              own->signal->channel_count, own->excluded));
    for (int64_t i = 0; i < own->mixing->columns; i++)
        SGM_TRY(sgm_check_position(own->signal, own->mixing->channels[i]));
    return is_spline ? make_spline(stage, arguments, own) : make_hjorth(stage, arguments, own);
}

static sgm_status configure(sgm_stage *stage, const sgm_arguments *arguments)
{
    SGM_TRY(sgm_stage_become_matrix(stage, &(sgm_matrix_shape){0}));
    const int64_t channels = stage->output->channel_count;
    layout own = {
        .signal = stage->output,
        .mixing = stage->mixing,
        .excluded = sgm_allocate(channels, sizeof *own.excluded),
        .squares = sgm_allocate(channels, sizeof *own.squares),
        .limits = sgm_allocate(channels, sizeof *own.limits),
    };
    const sgm_status status = own.excluded && own.squares && own.limits
                                  ? make_rows(stage, arguments, &own)
                                  : SGM_ERROR_MEMORY;
    free(own.excluded);
    free(own.squares);
    free(own.limits);
    return status;
}

static const sgm_stage_option *const options[] = {&method_option,
                                                  &neighbours_option,
                                                  &exclude_option,
                                                  &stiffness_option,
                                                  &smoothing_option,
                                                  &radius_option,
                                                  NULL};

const sgm_stage_class sgm_laplacian_stage = {
    {"laplacian", "", "take the surface Laplacian, from the channels' positions", options},
    0,
    0,
    0,
    configure};

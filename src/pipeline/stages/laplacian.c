/* The laplacian stage, in Hjorth's form: each channel less the mean of its nearest neighbours,
 * which are weighted by the inverse of their distances. */
#include "base/memory.h"
#include "pipeline/stages/matrix.h"

#include <math.h>

#define MOST_NEIGHBOURS 64

/* Squared distances within this share of each other are equal. Positions in a file have few digits,
 * and the neighbours of a regular layout must not depend on their rounding. */
#define TIE 1e-3

static const sgm_stage_option neighbours_option = {
    "neighbours", "N", "4",
    "how many of the nearest channels, with any others as near as the last"};
static const sgm_stage_option exclude_option = {
    "exclude", "LIST", NULL, "channels that are nobody's neighbour, by position, as in 1+10-12"};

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

static sgm_status make_rows(sgm_stage *stage, const sgm_arguments *arguments, layout *own)
{
    const int64_t columns = own->mixing->columns;
    SGM_TRY(sgm_option_count(arguments, &neighbours_option, MOST_NEIGHBOURS, &own->wanted));
    SGM_TRY(sgm_read_excluded(sgm_option_text(arguments, &exclude_option),
                              own->signal->channel_count, own->excluded));
    for (int64_t i = 0; i < columns; i++)
        SGM_TRY(sgm_check_position(own->signal, own->mixing->channels[i]));
    int64_t count = 0;
    for (int64_t centre = 0; centre < columns; centre++)
        SGM_TRY(find_neighbours(own, centre, &count));
    sgm_sparse_rows *rows = NULL;
    SGM_TRY(sgm_stage_make_rows(stage, count, &rows));
    for (int64_t centre = 0; centre < columns; centre++)
        fill_row(own, centre, rows);
    return SGM_OK;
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

static const sgm_stage_option *const options[] = {&neighbours_option, &exclude_option, NULL};

const sgm_stage_class sgm_laplacian_stage = {
    {"laplacian", "",
     "subtract the mean of each channel's nearest neighbours, weighted by nearness", options},
    0,
    0,
    0,
    configure};

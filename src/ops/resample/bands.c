#include "ops/resample/bands.h"

#include "base/memory.h"

/* The share of a period's blocks that must be real outputs. */
#define LEAST_FILLING 0.9

#define MOST_WEIGHTS ((int64_t)1 << 24)

sgm_bands sgm_bands_of(const sgm_polyphase *filter, int64_t height, int64_t section_blocks)
{
    const int64_t up = filter->reach.up;
    const int64_t down = filter->reach.down;
    const int64_t section = height * section_blocks;
    int64_t room = sgm_round_up(up, section);
    while ((double)(room - room % up) < LEAST_FILLING * (double)room)
        room += section;
    const int64_t repeats = room / up;
    return (sgm_bands){
        .height = height,
        .length = ((height - 1) * down + filter->tap_count - 1) / up + 1,
        .alignment = 1,
        .blocks = room / height,
        .period = repeats * up,
        .period_samples = repeats * down,
    };
}

void sgm_bands_align(const sgm_polyphase *filter, sgm_bands *bands, int64_t alignment)
{
    /* With one phase they do so already. */
    if (filter->reach.up == 1)
        return;
    bands->alignment = alignment;
    bands->length += alignment - 1;
}

int64_t sgm_bands_extent(const sgm_polyphase *filter, const sgm_bands *bands, int64_t blocks)
{
    const int64_t apart =
        sgm_scale_up((blocks - 1) * bands->height, filter->reach.down, filter->reach.up);
    return sgm_round_up(apart, bands->alignment) + bands->length;
}

const char *sgm_bands_misfit(const sgm_bands *bands)
{
    if (bands->blocks * bands->height * bands->length > MOST_WEIGHTS)
        return "its table of weights would be too large";
    return NULL;
}

/* Writes into zeros. */
static void write_bands(const sgm_polyphase *filter, const sgm_bands *bands, double *weights,
                        double *starts)
{
    const int64_t first = sgm_touched(filter, 0).begin;
    for (int64_t block = 0; block < bands->blocks; block++) {
        const sgm_range outputs = {block * bands->height,
                                   sgm_min((block + 1) * bands->height, bands->period)};
        int64_t start = sgm_touched(filter, outputs.begin).begin - first;
        start -= start % bands->alignment;
        starts[block] = (double)start;
        double *band = weights + block * bands->length * bands->height;
        for (int64_t j = outputs.begin; j < outputs.end; j++) {
            const sgm_range touched = sgm_touched(filter, j);
            for (int64_t k = touched.begin; k < touched.end; k++)
                band[(k - first - start) * bands->height + j - outputs.begin] =
                    filter->taps[j * filter->reach.down + filter->centre - k * filter->reach.up];
        }
    }
}

sgm_status sgm_bands_prepare(sgm_solver *solver, const sgm_bands *bands, sgm_type start_type)
{
    const int64_t count = bands->blocks * bands->length * bands->height;
    double *weights = sgm_allocate(count + bands->blocks, sizeof *weights);
    if (!weights)
        return SGM_ERROR_MEMORY;
    double *starts = weights + count;
    write_bands(solver->problem->parameters, bands, weights, starts);
    sgm_status status = sgm_solver_set_table(
        solver, SGM_BANDS_TABLE, solver->problem->shape.operands[0].type, weights, count, 0);
    if (status == SGM_OK)
        status =
            sgm_solver_set_table(solver, SGM_STARTS_TABLE, start_type, starts, bands->blocks, 0);
    free(weights);
    return status;
}

/* Problems for channel matrices. */
#include "sigmill/spatial.h"
#include "base/memory.h"
#include "catalogue/examples/arrays.h"

/* Each channel less the next, and the last less the first. */
static sgm_status plan_differences(sgm_device *device, const sgm_kernel_options *problem,
                                   int variant, sgm_example_call *call)
{
    (void)variant;
    *call = sgm_example_one_to_one(problem,
                                   sgm_example_samples(problem, problem->type, problem->layout));
    const int64_t rows = sgm_min(problem->channels, SGM_MAX_CHANNELS);
    double *weights = sgm_allocate(2 * rows, sizeof *weights);
    int64_t *places = sgm_allocate(3 * rows + 1, sizeof *places);
    sgm_status status = SGM_ERROR_MEMORY;
    if (weights && places) {
        int64_t *columns = places + rows + 1;
        for (int64_t i = 0; i < 2 * rows; i++) {
            weights[i] = i % 2 ? -1 : 1;
            columns[i] = (i + 1) / 2 % rows;
            places[i / 2 + 1] = i + 1;
        }
        const sgm_channel_matrix_options options = {
            sizeof options, problem->candidate, SGM_TUNE_OFF, rows, weights, places, columns};
        status = sgm_channel_matrix_plan(device, &call->arrays[0], &options, &call->plan);
    }
    free(weights);
    free(places);
    return status;
}

static const sgm_kernel_options problems[] = {{.type = SGM_F32}, {0}};

const sgm_examples sgm_spatial_examples[] = {
    {"channel-matrix", .channels = 64, .samples = 1 << 16, .plan = plan_differences,
     .table_is = "the matrix without its zeros. `table` is 32-bit words: where each row starts and "
                 "the last one ends, and then each weight's channel; `weights` is their values",
     .problems = problems},
    {0},
};

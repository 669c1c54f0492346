#include "transform/candidates.h"

#include "base/memory.h"

typedef struct transforms {
    sgm_transform *each[SGM_MAX_RECIPES];
} transforms;

static const sgm_method *method_of(const sgm_solver *solver)
{
    return ((const sgm_method_candidate *)solver->candidate)->method;
}

static const sgm_recipe *recipe_of(const sgm_solver *solver, int index)
{
    const sgm_transforming *work = solver->problem->parameters;
    return index < SGM_MAX_RECIPES && work->recipes[index].length > 0 ? &work->recipes[index]
                                                                      : NULL;
}

const char *sgm_method_declines(const sgm_solver *solver)
{
    const sgm_method *method = method_of(solver);
    const char *reason = NULL;
    for (int i = 0; !reason && method->declines && recipe_of(solver, i); i++)
        reason = method->declines(method, solver->device, recipe_of(solver, i));
    return reason;
}

double sgm_method_estimate(const sgm_solver *solver)
{
    const sgm_method *method = method_of(solver);
    return method->estimate ? method->estimate(method, solver->device, recipe_of(solver, 0)) : 1;
}

static void free_transforms(void *state)
{
    transforms *made = state;
    for (int i = 0; i < SGM_MAX_RECIPES; i++)
        if (made->each[i])
            made->each[i]->method->free(made->each[i]);
    free(made);
}

sgm_status sgm_method_prepare(sgm_solver *solver)
{
    const sgm_method *method = method_of(solver);
    transforms *made = sgm_allocate(1, sizeof *made);
    if (!made)
        return SGM_ERROR_MEMORY;
    solver->state = made;
    solver->free_state = free_transforms;
    for (int i = 0; recipe_of(solver, i); i++)
        SGM_TRY(method->create(method, solver->device, recipe_of(solver, i), &made->each[i]));
    const sgm_transforming *work = solver->problem->parameters;
    return work->prepare ? work->prepare(solver) : SGM_OK;
}

sgm_status sgm_method_run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_transforming *work = solver->problem->parameters;
    return work->run(solver, queue, piece);
}

const sgm_transform *sgm_solver_transform(const sgm_solver *solver, int index)
{
    return ((const transforms *)solver->state)->each[index];
}

static const sgm_method *best_cpu_method(const sgm_device *host, const sgm_recipe *recipe)
{
    const sgm_method *best = NULL;
    double least = 0;
    for (const sgm_candidate *const *each = sgm_transform_cpu_candidates; *each; each++) {
        const sgm_method *method = ((const sgm_method_candidate *)*each)->method;
        if (method->declines && method->declines(method, host, recipe))
            continue;
        const double estimate = method->estimate ? method->estimate(method, host, recipe) : 1;
        if (!best || estimate < least) {
            best = method;
            least = estimate;
        }
    }
    return best;
}

sgm_status sgm_transform_on_host(sgm_device *device, sgm_number *values, int64_t length)
{
    const sgm_recipe recipe = {.precision = SGM_F64,
                               .length = length,
                               .scale = 1,
                               .inputs = length,
                               .outputs = length,
                               .rows = 1,
                               .frames = 1};
    const sgm_method *method = best_cpu_method(device->host, &recipe);
    if (!method)
        return sgm_fail(SGM_ERROR_LIMIT, "the CPU has no transform of length %" PRId64, length);
    const sgm_view shape = {.type = SGM_C128, .width = 1, .rows = 1, .samples = length};
    const sgm_frames frames = {.views = {sgm_view_packed(&shape, SGM_PLANAR, values)}};
    const sgm_batch batch = {.frames = 1, .source = frames, .sink = frames};
    sgm_queue *queue = NULL;
    SGM_TRY(sgm_queue_take(device->host, &queue));
    sgm_transform *transform = NULL;
    sgm_status status = method->create(method, device->host, &recipe, &transform);
    if (status == SGM_OK)
        status = sgm_queue_finish(queue, sgm_transform_run(transform, queue, &batch));
    if (transform)
        method->free(transform);
    sgm_queue_return(queue);
    return status;
}

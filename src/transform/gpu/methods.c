/* The transform methods of a GPU: each is a style of route. */
#include "base/memory.h"
#include "transform/candidates.h"
#include "transform/gpu/route.h"

#include <math.h>

enum {
    RADIX_16,
    RADIX_32,
    TWO_TRIPS,
};

static const sgm_style styles[] = {
    [RADIX_16] = {16, false},
    [RADIX_32] = {32, false},
    [TWO_TRIPS] = {16, true},
};

/* One trip is always the fastest below this length. */
#define LEAST_FOR_TWO_TRIPS 2048

typedef struct routed {
    sgm_transform transform;
    sgm_route route;
} routed;

static const char *declines(const sgm_method *method, const sgm_device *device,
                            const sgm_recipe *recipe)
{
    if (method->variant == TWO_TRIPS &&
        (recipe->length < LEAST_FOR_TWO_TRIPS || recipe->length > SGM_MAX_LINE))
        return "another candidate takes as many trips through memory as suit this length";
    if (method->variant == RADIX_32 && (recipe->precision == SGM_F64 || recipe->length <= 16))
        return "its threads would hold no more values than those of radix-16";
    if (sgm_route_for(device, recipe, styles[method->variant]).cost == INFINITY)
        return "the transform is too long for the device's memory";
    return NULL;
}

static double estimate(const sgm_method *method, const sgm_device *device, const sgm_recipe *recipe)
{
    return sgm_route_for(device, recipe, styles[method->variant]).cost;
}

static sgm_status create(const sgm_method *method, sgm_device *device, const sgm_recipe *recipe,
                         sgm_transform **transform)
{
    routed *own = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    own->route = sgm_route_for(device, recipe, styles[method->variant]);
    own->transform = (sgm_transform){method, *recipe, own->route.frames_a_sum};
    *transform = &own->transform;
    return sgm_route_fill(&own->route, device, NULL, 0);
}

static sgm_status run(const sgm_transform *transform, sgm_queue *queue, const sgm_batch *batch)
{
    return sgm_route_run(&((const routed *)transform)->route, queue, batch);
}

static void release(sgm_transform *transform)
{
    sgm_route_release(&((routed *)transform)->route);
    free(transform);
}

static const sgm_method methods[] = {
    {RADIX_16, declines, estimate, create, run, release},
    {RADIX_32, declines, estimate, create, run, release},
    {TWO_TRIPS, declines, estimate, create, run, release},
};

static const sgm_method_candidate candidates[] = {
    SGM_METHOD_CANDIDATE("radix-16", &methods[RADIX_16]),
    SGM_METHOD_CANDIDATE("radix-32", &methods[RADIX_32]),
    SGM_METHOD_CANDIDATE("two-trips", &methods[TWO_TRIPS]),
};

const sgm_candidate *const sgm_transform_gpu_candidates[] = {
    &candidates[RADIX_16].candidate,
    &candidates[RADIX_32].candidate,
    &candidates[TWO_TRIPS].candidate,
    NULL,
};

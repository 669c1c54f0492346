/* Routes: the trips through memory that a transform takes on a GPU.
 *
 * A frame of n0 n1 n2 values is a box with those sides. Each trip transforms the lines along one
 * side, in scratch, and the last writes them where they belong. A convolution instead multiplies
 * the last side's lines by a spectrum as they lie, and retraces its steps. Bluestein's method, for
 * lengths with a large prime factor, and filtering are both convolutions. */
#ifndef SGM_TRANSFORM_GPU_ROUTE_H
#define SGM_TRANSFORM_GPU_ROUTE_H

#include "plan/operation.h"
#include "transform/gpu/schedule.h"
#include "transform/transform.h"

#define SGM_MAX_SIDES 3
#define SGM_MAX_TRIPS (2 * SGM_MAX_SIDES - 1)

/* What the candidates differ in. */
typedef struct sgm_style {
    int each; /* as in sgm_demands */
    bool forbids_one_trip;
} sgm_style;

/* The kernel's Lines. */
typedef struct sgm_lines {
    uint32_t period, near_step, far_step, stride;
} sgm_lines;

typedef enum sgm_turns {
    SGM_TURNS_NONE,
    SGM_TURNS_BEFORE,
    SGM_TURNS_AFTER,
} sgm_turns;

/* Where the parts of a trip's table begin, in complex values. Its twiddles come first. */
typedef struct sgm_table_places {
    int64_t turns, weights, spectrum, chirp, end;
} sgm_table_places;

typedef struct sgm_trip {
    sgm_schedule schedule;
    sgm_lines source, sink;
    sgm_access loads, stores;
    sgm_turns turns;
    bool convolves;
    sgm_kernel kernel;
    sgm_table_places places;
    sgm_table constants, table;
} sgm_trip;

typedef struct sgm_route {
    sgm_recipe recipe;
    bool filters;    /* frames are the blocks of an overlap-save convolution */
    bool chirps;     /* Bluestein's method */
    bool paired;     /* two real frames of a row make one complex frame */
    bool rows_first; /* rows are adjacent in memory, so neighbouring lines are of different rows */
    int64_t length;  /* that is transformed; more than the recipe's with chirps */
    int64_t frames_a_sum;
    int sides, trip_count;
    sgm_trip trips[SGM_MAX_TRIPS];
    double cost; /* of a complex frame, as a schedule's; INFINITY if the device has no room */
} sgm_route;

/* These allocate nothing. A filter's recipe has blocks of `length` real samples, of which `hop` are
 * written, and its batch's sink is the output signal. */
sgm_route sgm_route_for(const sgm_device *device, const sgm_recipe *recipe, sgm_style style);
sgm_route sgm_filter_route_for(const sgm_device *device, const sgm_recipe *recipe, sgm_style style);

/* Describes the kernels and tables of a route's trips. */
void sgm_route_specialise(sgm_route *route);

/* Values of a frame that are not zeros once it is extended. */
static inline int64_t sgm_route_inputs(const sgm_route *route)
{
    const sgm_recipe *recipe = &route->recipe;
    return recipe->extension == SGM_EXTEND_HERMITIAN ? recipe->length : recipe->inputs;
}

/* The radix of the pass that the twiddles between trips belong to. */
static inline int sgm_turned_radix(const sgm_trip *trip)
{
    return trip->schedule.radices[trip->turns == SGM_TURNS_AFTER ? trip->schedule.passes - 1 : 0];
}

/* A filter's weights are those of an sgm_fir. Release the route even if this fails. */
sgm_status sgm_route_fill(sgm_route *route, sgm_device *device, const double *weights,
                          int64_t weight_count);
void sgm_route_release(sgm_route *route);

/* A filter leaves a word in SGM_SLOT_MORE_WORK for each pair of blocks, row by row, which is 1 if
 * the pair's outputs are not finite. */
sgm_status sgm_route_run(const sgm_route *route, sgm_queue *queue, const sgm_batch *batch);

#endif

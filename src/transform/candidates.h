/* The candidates of every operation that is built on transforms: one for each method. */
#ifndef SGM_TRANSFORM_CANDIDATES_H
#define SGM_TRANSFORM_CANDIDATES_H

#include "plan/operation.h"
#include "transform/roots.h"
#include "transform/transform.h"

#define SGM_MAX_RECIPES 2

/* The first member of such an operation's parameters. */
typedef struct sgm_transforming {
    sgm_recipe recipes[SGM_MAX_RECIPES]; /* they end at one of no length */
    /* As a candidate's. The first may be NULL. */
    sgm_status (*prepare)(sgm_solver *solver);
    sgm_status (*run)(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece);
} sgm_transforming;

/* The transform that was made for one of the recipes. */
const sgm_transform *sgm_solver_transform(const sgm_solver *solver, int index);

typedef struct sgm_method_candidate {
    sgm_candidate candidate;
    const sgm_method *method;
} sgm_method_candidate;

const char *sgm_method_declines(const sgm_solver *solver);
double sgm_method_estimate(const sgm_solver *solver);
sgm_status sgm_method_prepare(sgm_solver *solver);
sgm_status sgm_method_run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece);

/* Defines a method's candidate. Its address goes into one of the lists below. */
#define SGM_METHOD_CANDIDATE(name, method)                                                       \
    {                                                                                            \
        {name, 0, sgm_method_declines, sgm_method_estimate, sgm_method_prepare, sgm_method_run}, \
            method                                                                               \
    }

extern const sgm_candidate *const sgm_transform_cpu_candidates[];
extern const sgm_candidate *const sgm_transform_gpu_candidates[];

/* Transforms values forward in place, on the CPU that feeds the device. It is for filling tables.
 */
sgm_status sgm_transform_on_host(sgm_device *device, sgm_number *values, int64_t length);

/* For an operation's list of kernels. */
extern const char sgm_fft_kernel[];

#endif

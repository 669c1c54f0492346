/* The complex arithmetic of a GPU. */
#include "ops/complex/complex.h"

#define THREADS 256

/* Elements a thread, all of whose loads are in flight at once. */
#define EACH 2

typedef struct complex_args {
    sgm_kernel_view views[3][2];
    uint32_t rows, conjugate;
} complex_args;

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_complex_work work = sgm_complex_work_of(solver->problem, piece);
    const sgm_view *y = &work.views[SGM_Y][0];
    const sgm_kernel kernel = {
        .name = "complex_map",
        .text = sgm_complex_kernel,
        .precision = sgm_real_type(y->type),
        .threads = THREADS,
        .defines = {{"FUNCTION", work.function}, {"SPLIT", work.split}, {"EACH", EACH}},
    };
    complex_args args = {.rows = (uint32_t)y->rows, .conjugate = work.conjugate};
    sgm_launch launch = {
        .groups = sgm_divide_up(y->rows * y->samples, (int64_t)THREADS * EACH),
        .args = &args,
        .args_size = sizeof args,
    };
    /* The kernel declares just the arrays that it has, in the piece's order. */
    sgm_binding *binding = launch.bindings;
    for (int operand = SGM_A; operand <= SGM_Y; operand++) {
        const bool is_pair = work.split && (operand != SGM_Y || sgm_gives_complex(work.function));
        const bool exists = operand != SGM_B || work.function == SGM_COMPLEX_MULTIPLY;
        for (int part = 0; exists && part <= is_pair; part++)
            args.views[operand][part] = sgm_bind_view(&work.views[operand][part], binding++);
    }
    return sgm_kernel_launch(queue, &kernel, &launch);
}

const sgm_candidate *const sgm_complex_gpu_candidates[] = {
    &(const sgm_candidate){.name = "direct", .run = run},
    NULL,
};

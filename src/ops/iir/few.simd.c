/* Lines that are too few for the lanes. Each sample then waits for the one before it. */
#include "ops/iir/section.h"
#include "simd/subnormals.h"

/* Samples that go through some sections before the next ones. */
#define BLOCK 128

typedef double pair __attribute__((vector_size(2 * sizeof(double))));

static void one_by_one(const sgm_delta *delta, const sgm_iir_lines *lines)
{
    const float_mode callers = flush_subnormals();
    for (int64_t line = 0; line < lines->count; line++) {
        const real *from = lines->from[line];
        real *to = lines->to[line];
        for (int64_t t = 0; t < lines->samples; t++) {
            double *restrict z = lines->states + line * 2 * delta->count;
            double x = from[t * lines->from_step];
            for (int i = 0; i < delta->count; i++, z += 2)
                RUN_SECTION(&delta->sections[i], z[0], z[1], x);
            if (to)
                to[t * lines->to_step] = (real)x;
        }
    }
    restore_float_mode(callers);
}

/* Two lines, which may be the same one. */
typedef struct couple {
    const real *from[2];
    real *to[2];
    double *states[2];
    int64_t from_step, to_step;
} couple;

/* Some sections over some samples. Between passes those are in `block`, in float64. */
typedef struct pass {
    const sgm_delta *delta;
    int first_section;
    sgm_range samples;
    pair *block;
} pass;

INLINE void run_fused(couple lines, pass job, int count)
{
    const bool is_first = job.first_section == 0;
    const bool is_last = job.first_section + count == job.delta->count && lines.to[0];
    const int64_t at = 2 * (int64_t)job.first_section;
    sgm_delta_section sections[FUSED];
    pair z[2 * FUSED];
    UNROLL
    for (int k = 0; k < 2 * count; k++) {
        sections[k / 2] = job.delta->sections[job.first_section + k / 2];
        z[k] = (pair){lines.states[0][at + k], lines.states[1][at + k]};
    }
    for (int64_t t = job.samples.begin; t < job.samples.end; t++, job.block++) {
        const int64_t read = t * lines.from_step;
        pair x = is_first ? (pair){lines.from[0][read], lines.from[1][read]} : *job.block;
        UNROLL
        for (int64_t i = 0; i < count; i++)
            RUN_SECTION(&sections[i], z[2 * i], z[2 * i + 1], x);
        if (is_last) {
            lines.to[0][t * lines.to_step] = (real)x[0];
            lines.to[1][t * lines.to_step] = (real)x[1];
        } else {
            *job.block = x;
        }
    }
    UNROLL
    for (int k = 0; k < 2 * count; k++) {
        lines.states[0][at + k] = z[k][0];
        lines.states[1][at + k] = z[k][1];
    }
}

static void filter_couple(const sgm_delta *delta, couple lines, int64_t samples)
{
    pair block[BLOCK];
    for (int64_t t = 0; t < samples; t += BLOCK) {
        for (int first = 0; first < delta->count; first += FUSED) {
            const pass job = {delta, first, {t, sgm_min(t + BLOCK, samples)}, block};
            UNROLL
            for (int fused = 1; fused <= FUSED; fused++)
                if (sgm_min(delta->count - first, FUSED) == fused)
                    run_fused(lines, job, fused);
        }
    }
}

static void in_pairs(const sgm_delta *delta, const sgm_iir_lines *lines)
{
    const float_mode callers = flush_subnormals();
    const int64_t each = 2 * (int64_t)delta->count;
    for (int64_t a = 0; a < lines->count; a += 2) {
        const int64_t b = sgm_min(a + 1, lines->count - 1);
        const couple two = {
            .from = {lines->from[a], lines->from[b]},
            .to = {lines->to[a], lines->to[b]},
            .states = {lines->states + a * each, lines->states + b * each},
            .from_step = lines->from_step,
            .to_step = lines->to_step,
        };
        filter_couple(delta, two, lines->samples);
    }
    restore_float_mode(callers);
}

SGM_KERNELS(sgm_few_line_kernels) = {one_by_one, in_pairs};

#include "support/iir_case.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

sgm_iirfilter_options iir_design(sgm_filter_family family, sgm_band band, int order, double low,
                                 double high)
{
    return (sgm_iirfilter_options){
        sizeof(sgm_iirfilter_options), family, band, order, {low, high}, 1, 1, 60};
}

iir_case iir_case_of(sgm_device *device, int64_t samples, sgm_iirfilter_options design)
{
    iir_case own = {device, SGM_F32, 1, samples, .options = SGM_IIR_DEFAULTS};
    assert_ok(sgm_iirfilter(&design, &own.options.section_count, own.sections));
    snprintf(own.name, sizeof own.name, "family %d, band %d, order %d, %g %g", design.family,
             design.band, design.order, design.cutoffs[0], design.cutoffs[1]);
    return own;
}

void reference_sosfilt(const double *sections, int count, exact *x, int64_t samples, exact *state)
{
    for (int64_t i = 0; i < count; i++) {
        const double *s = sections + 6 * i;
        exact first = state[2 * i];
        exact second = state[2 * i + 1];
        for (int64_t t = 0; t < samples; t++) {
            const exact y = s[0] / s[3] * x[t] + first;
            first = s[1] / s[3] * x[t] - s[4] / s[3] * y + second;
            second = s[2] / s[3] * x[t] - s[5] / s[3] * y;
            /* Plain loops would crawl through the NaNs that follow. */
            if (!isfinite(y)) {
                while (t < samples)
                    x[t++] = first = second = NAN;
                break;
            }
            x[t] = y;
        }
        state[2 * i] = first;
        state[2 * i + 1] = second;
    }
}

static void steady_state(const iir_case *own, exact level, exact *state)
{
    for (int64_t i = 0; i < own->options.section_count; i++) {
        const double *s = own->sections + 6 * i;
        const exact y = level * ((exact)s[0] + s[1] + s[2]) / ((exact)s[3] + s[4] + s[5]);
        state[2 * i] = y - s[0] / s[3] * level;
        state[2 * i + 1] = (s[2] * level - s[5] * y) / s[3];
        level = y;
    }
}

static int64_t padding_of(const iir_case *own)
{
    int zeros[2] = {0, 0};
    for (int i = 0; i < 2 * own->options.section_count; i++)
        zeros[i % 2] += own->sections[3 * i + 2] == 0;
    const int64_t usual = 3 * (2 * own->options.section_count + 1 - sgm_min(zeros[0], zeros[1]));
    return sgm_min(own->options.padding < 0 ? usual : own->options.padding, own->samples - 1);
}

/* The value `distance` samples before `end`, from which the signal goes on in steps of `step`. */
static exact extended(sgm_edge edge, const exact *end, int64_t step, int64_t distance)
{
    const exact values[] = {0, *end, end[step * (distance - 1)], end[step * distance],
                            2 * *end - end[step * distance]};
    return values[edge];
}

static void reference_both_ways(const iir_case *own, exact *x)
{
    const int64_t padding = padding_of(own);
    const int64_t count = own->samples + 2 * padding;
    exact *all = malloc((size_t)count * sizeof *all);
    memcpy(all + padding, x, (size_t)own->samples * sizeof *x);
    for (int64_t i = 1; i <= padding; i++) {
        all[padding - i] = extended(own->options.edge, x, 1, i);
        all[count - padding - 1 + i] = extended(own->options.edge, x + own->samples - 1, -1, i);
    }
    for (int way = 0; way < 2; way++) {
        exact state[2 * SGM_MAX_SECTIONS];
        steady_state(own, all[0], state);
        reference_sosfilt(own->sections, own->options.section_count, all, count, state);
        for (int64_t t = 0; t < count / 2; t++) {
            const exact first = all[t];
            all[t] = all[count - 1 - t];
            all[count - 1 - t] = first;
        }
    }
    memcpy(x, all + padding, (size_t)own->samples * sizeof *x);
    free(all);
}

typedef struct trial {
    iir_case *own;
    exact *x, *wanted;
    int64_t state_size;
    double *first_state;
    exact *last_state; /* each channel's in turn */
    double peak;
} trial;

/* SciPy's [sections, channels, 2], where each channel's states are adjacent in memory. */
static sgm_array state_array(const trial *job, double *values)
{
    const iir_case *own = job->own;
    sgm_array array =
        sgm_dense(values, SGM_F64, 3, (int64_t[]){own->options.section_count, own->channels, 2});
    array.stride[0] = 2;
    array.stride[1] = job->state_size;
    return array;
}

static double bound_of(const iir_case *own)
{
    return own->bound > 0 ? own->bound : own->type == SGM_F32 ? 1e-5 : 1e-8;
}

static void check_largest_error(const trial *job, const exact *got, const exact *wanted,
                                int64_t count)
{
    double largest = 0;
    for (int64_t t = 0; t < count; t++) {
        check(!isfinite(got[t]) == !isfinite(wanted[t]), "value %ld is %Lg, not %Lg", (long)t,
              got[t], wanted[t]);
        if (isfinite(wanted[t]))
            largest = fmax(largest, fabs((double)(got[t] - wanted[t])));
    }
    check(largest <= bound_of(job->own) * job->peak, "the error is %g of the peak",
          largest / job->peak);
}

/* States differ in size by many orders, so they are compared by what they go on to give. */
static void check_states(const trial *job, const double *states)
{
    enum {
        FOLLOWING = 50
    };
    const iir_case *own = job->own;
    for (int64_t c = 0; c < own->channels; c++) {
        exact given[2][2 * SGM_MAX_SECTIONS];
        exact outputs[2][FOLLOWING] = {{0}};
        for (int64_t k = 0; k < job->state_size; k++) {
            given[0][k] = states[c * job->state_size + k];
            given[1][k] = job->last_state[c * job->state_size + k];
        }
        for (int i = 0; i < 2; i++)
            reference_sosfilt(own->sections, own->options.section_count, outputs[i], FOLLOWING,
                              given[i]);
        check_largest_error(job, outputs[0], outputs[1], FOLLOWING);
    }
}

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    const trial *job = data;
    iir_case *own = job->own;
    guarded like = guarded_make(own->device, own->type, own->channels, own->samples, 1, own->from);
    own->options.candidate = candidate;
    const sgm_status status = sgm_iir_plan(own->device, &like.array, &own->options, plan);
    guarded_free(&like);
    return status;
}

static void try_plan(void *data, const sgm_plan *plan)
{
    const trial *job = data;
    const iir_case *own = job->own;
    const int64_t count = sgm_range_size(own->outputs);
    guarded input = guarded_make(own->device, own->type, own->channels, own->samples, 1, own->from);
    guarded_put(&input, job->x);
    guarded output = own->in_place
                         ? input
                         : guarded_make(own->device, own->type, own->channels, count, 1, own->to);
    double *last_state = calloc((size_t)(own->channels * job->state_size), sizeof *last_state);
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = (const sgm_array[]){input.array, state_array(job, job->first_state)};
    call.outputs = (const sgm_array[]){output.array, state_array(job, last_state)};
    call.input_count += own->options.start == SGM_START_GIVEN;
    call.output_count += own->options.gives_state;
    call.input_position = INT64_C(5000000000);
    call.output_position = call.input_position + own->outputs.begin;
    assert_ok(sgm_submit(plan, &call));
    exact *got = guarded_take(&output);
    for (int64_t c = 0; c < own->channels; c++)
        check_largest_error(job, got + c * count,
                            job->wanted + c * own->samples + own->outputs.begin, count);
    if (own->options.gives_state)
        check_states(job, last_state);
    if (!own->in_place)
        guarded_free(&input);
    free(last_state);
    free(got);
}

/* A given state is what some noise of the signal's size has left. */
static void find_first_state(const trial *job, int64_t channel, exact *state)
{
    const iir_case *own = job->own;
    if (own->options.start == SGM_START_STEADY && own->samples > 0)
        steady_state(own, job->x[channel * own->samples], state);
    if (own->options.start == SGM_START_GIVEN) {
        exact *noise = noise_values(100, job->peak);
        reference_sosfilt(own->sections, own->options.section_count, noise, 100, state);
        for (int64_t k = 0; k < job->state_size; k++)
            state[k] = job->first_state[channel * job->state_size + k] = (double)state[k];
        free(noise);
    }
}

exact *check_iir_case(iir_case *own, exact *x)
{
    own->options.sections = own->sections;
    if (own->outputs.end == 0)
        own->outputs.end = own->samples;
    describe_case("%s; %s %ld x %ld from %d/%d to %d/%d, in place %d; zero phase %d, edge %d, "
                  "start %d, outputs %ld-%ld",
                  own->name, sgm_type_name(own->type), (long)own->channels, (long)own->samples,
                  own->from.arrangement, own->from.on_device, own->to.arrangement,
                  own->to.on_device, own->in_place, own->options.zero_phase, own->options.edge,
                  own->options.start, (long)own->outputs.begin, (long)own->outputs.end);
    const int64_t count = own->channels * own->samples;
    trial job = {own, x, calloc((size_t)count + 1, sizeof(exact)),
                 2 * (int64_t)own->options.section_count, .peak = 1};
    job.first_state = calloc((size_t)(own->channels * job.state_size), sizeof(double));
    job.last_state = calloc((size_t)(own->channels * job.state_size), sizeof(exact));
    for (int64_t i = 0; i < count; i++) {
        job.wanted[i] = x[i] = own->type == SGM_F32 ? (float)x[i] : (double)x[i];
        job.peak = isfinite(x[i]) ? fmax(job.peak, fabs((double)x[i])) : job.peak;
    }
    for (int64_t c = 0; c < own->channels; c++) {
        exact *state = job.last_state + c * job.state_size;
        find_first_state(&job, c, state);
        if (own->options.zero_phase && own->samples > 0)
            reference_both_ways(own, job.wanted + c * own->samples);
        else
            reference_sosfilt(own->sections, own->options.section_count,
                              job.wanted + c * own->samples, own->samples, state);
    }
    for_each_candidate(&job, make_plan, try_plan);
    free(job.first_state);
    free(job.last_state);
    return job.wanted;
}

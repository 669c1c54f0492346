#include "support/density_case.h"

#include "device/device.h"
#include "support/reference_density.h"

#include <float.h>
#include <stdlib.h>

/* The span of white noise's grid, in bandwidths. Rounding a value's place on the grid costs as much
 * more as the span is longer, until the Gaussian is narrower than a step. */
#define USUAL_SPAN 40

density_case plain_density(sgm_device *device, int64_t channels, int64_t samples)
{
    density_case own = {device,
                        device->info.has_float64 ? SGM_F64 : SGM_F32,
                        channels,
                        samples,
                        SGM_DENSITY_DEFAULTS,
                        .sets = 1};
    own.options.peak_room = 4;
    return own;
}

void free_densities(density_case *own)
{
    free(own->summaries);
    free(own->curves);
    free(own->peaks);
    own->summaries = own->curves = own->peaks = NULL;
}

static void check_summary(const density_case *own, const exact *got, const exact *wanted)
{
    check_equal(got, wanted, 2);
    check_equal(got + SGM_DENSITY_MAX, wanted + SGM_DENSITY_MAX, 1);
    const double rounding = own->type == SGM_F32 ? FLT_EPSILON : DBL_EPSILON;
    const exact quartiles =
        fmaxl(fabsl(wanted[SGM_DENSITY_LOWER_QUARTILE]), fabsl(wanted[SGM_DENSITY_UPPER_QUARTILE]));
    const exact largest = fmaxl(fabsl(wanted[SGM_DENSITY_MIN]), fabsl(wanted[SGM_DENSITY_MAX]));
    const exact spread = fmaxl(wanted[SGM_DENSITY_DEVIATION], 0);
    for (int i = SGM_DENSITY_LOWER_QUARTILE; i <= SGM_DENSITY_TO; i++) {
        exact bound = accuracy_of(own->type) * fabsl(wanted[i]);
        if (i <= SGM_DENSITY_MAX)
            bound = 2 * rounding * (wanted[SGM_DENSITY_COUNT] < 9 ? largest : quartiles);
        if (i == SGM_DENSITY_MEAN)
            bound += accuracy_of(own->type) * spread;
        /* The quartiles are rounded before they are subtracted. */
        if (i >= SGM_DENSITY_BANDWIDTH)
            bound += 2 * rounding * own->options.adjust * quartiles;
        if (i >= SGM_DENSITY_FROM)
            bound += accuracy_of(own->type) * (largest + fmaxl(wanted[SGM_DENSITY_BANDWIDTH], 0));
        check(isnan(wanted[i]) ? isnan(got[i]) : fabsl(got[i] - wanted[i]) <= bound,
              "field %d is %.17Lg; it should be %.17Lg", i, got[i], wanted[i]);
    }
}

static void check_curve(const density_case *own, const exact *summary, const exact *got,
                        exact *wanted)
{
    const int64_t points = own->options.points;
    const exact bandwidth = summary[SGM_DENSITY_BANDWIDTH];
    const double span = (double)((summary[SGM_DENSITY_TO] - summary[SGM_DENSITY_FROM]) / bandwidth);
    const double harder = fmin(fmax(span / USUAL_SPAN, 1), (double)sgm_max(points, 512) / 4);
    /* In bandwidths, so that no square overflows. */
    exact *scaled = noise_values(points, 0);
    for (int64_t i = 0; i < points; i++) {
        check(!(got[i] < 0), "point %ld is negative", (long)i);
        scaled[i] = got[i] * bandwidth;
        wanted[i] *= bandwidth;
    }
    const bool sees_all = points >= 512 && isnan(own->options.from) && isnan(own->options.to);
    check_close(scaled, wanted, points, accuracy_of(own->type) * harder,
                sees_all ? 0 : sqrt((double)points) / USUAL_SPAN);
    free(scaled);
}

/* They must be exactly those of the curve that came with them. */
static void check_peaks(const density_case *own, const exact *summary, const exact *curve,
                        const exact *got)
{
    const int64_t points = own->options.points;
    int64_t *wanted = test_calloc((size_t)points, sizeof *wanted);
    const int64_t count = reference_peaks(
        curve, points, fmax(own->options.peak_threshold, accuracy_of(own->type)), wanted);
    check(summary[SGM_DENSITY_PEAKS] == count, "there are %Lg peaks, not %ld",
          summary[SGM_DENSITY_PEAKS], (long)count);
    const exact from = summary[SGM_DENSITY_FROM];
    const exact length = summary[SGM_DENSITY_TO] - from;
    for (int64_t i = 0; i < own->options.peak_room; i++, got += SGM_DENSITY_PEAK_FIELDS) {
        if (i >= count) {
            check_equal(got, (const exact[]){NAN, NAN, NAN}, 3);
            continue;
        }
        check_equal(got + 1, (const exact[]){curve[wanted[i]], wanted[i]}, 2);
        check(fabsl(got[0] - (from + wanted[i] * length / (points - 1))) <=
                  accuracy_of(own->type) * (fabsl(from) + length),
              "peak %ld is at %Lg", (long)i, got[0]);
    }
    test_free(wanted);
}

static void check_set(const density_case *own, int64_t index)
{
    const sgm_density_options *options = &own->options;
    const int64_t hop = options->hop ? options->hop : options->segment;
    const int64_t start = hop ? (own->first_set + index % own->sets) * hop - own->position : 0;
    const int64_t begin = sgm_clamp(start, 0, own->samples);
    const int64_t end = hop ? sgm_clamp(start + options->segment, 0, own->samples) : own->samples;
    exact *sorted = noise_values(end - begin + options->points, 0);
    exact *curve = sorted + (end - begin);
    const int64_t count = reference_sorted(own->x + index / own->sets * own->samples + begin,
                                           end - begin, options->skip_zeros, sorted);
    exact wanted[SGM_DENSITY_FIELDS];
    reference_summary(sorted, count, options, wanted);
    const exact *summary = own->summaries + index * SGM_DENSITY_FIELDS;
    check_summary(own, summary, wanted);

    for (int64_t i = 0; i < options->points; i++)
        curve[i] = NAN;
    if (summary[SGM_DENSITY_TO] >= summary[SGM_DENSITY_FROM] && summary[SGM_DENSITY_BANDWIDTH] > 0)
        reference_curve(sorted, count, summary, options->points, curve);
    const exact *got = own->curves + index * options->points;
    if (isnan(curve[0]))
        check_equal(got, curve, options->points);
    else
        check_curve(own, summary, got, curve);
    check_peaks(own, summary, got,
                own->peaks + index * options->peak_room * SGM_DENSITY_PEAK_FIELDS);
    free(sorted);
}

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    density_case *own = data;
    own->options.candidate = candidate;
    return sgm_density_plan(own->device, &own->input.array, &own->options, plan);
}

/* A guarded array with the axes that the interface has. */
static sgm_array as_output(const density_case *own, sgm_array array, bool is_peaks)
{
    if (own->options.segment == 0) {
        array.size[1] = array.size[2];
        array.stride[1] = 1;
        array.axes--;
    }
    if (is_peaks) {
        array.size[array.axes - 1] = own->options.peak_room;
        array.size[array.axes] = array.stride[array.axes - 1] = SGM_DENSITY_PEAK_FIELDS;
        array.stride[array.axes++] = 1;
    }
    return array;
}

static void run_plan(void *data, const sgm_plan *plan)
{
    density_case *own = data;
    const int64_t widths[] = {SGM_DENSITY_FIELDS, own->options.curves ? own->options.points : 0,
                              own->options.peak_room * SGM_DENSITY_PEAK_FIELDS};
    exact **results[] = {&own->summaries, &own->curves, &own->peaks};
    guarded outputs[3];
    sgm_array arrays[3];
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &own->input.array;
    call.outputs = arrays;
    call.output_count = 0;
    call.input_position = own->position;
    call.output_position = own->first_set;
    for (int i = 0; i < 3; i++) {
        outputs[i] =
            guarded_make(own->device, own->type, own->channels, own->sets, widths[i], own->to);
        if (widths[i] > 0)
            arrays[call.output_count++] = as_output(own, outputs[i].array, i == 2);
    }
    assert_ok(sgm_submit(plan, &call));
    free_densities(own);
    for (int i = 0; i < 3; i++)
        *results[i] = guarded_take(&outputs[i]);
}

static void try_plan(void *data, const sgm_plan *plan)
{
    density_case *own = data;
    run_plan(own, plan);
    for (int64_t i = 0; i < own->channels * own->sets; i++)
        check_set(own, i);
}

static void run_with(density_case *own, exact *x, void (*use_plan)(void *, const sgm_plan *))
{
    const sgm_density_options *options = &own->options;
    describe_case("%s %ld x %ld at %ld, sets %ld+%ld of %ld every %ld, %ld points from %g to %g, "
                  "bandwidth %g x %g, cut %g, from %d/%d to %d/%d",
                  sgm_type_name(own->type), (long)own->channels, (long)own->samples,
                  (long)own->position, (long)own->first_set, (long)own->sets,
                  (long)options->segment, (long)options->hop, (long)options->points, options->from,
                  options->to, options->bandwidth, options->adjust, options->cut,
                  own->from.arrangement, own->from.on_device, own->to.arrangement,
                  own->to.on_device);
    own->x = x;
    own->input = guarded_make(own->device, own->type, own->channels, own->samples, 1, own->from);
    guarded_put(&own->input, x);
    run_all_cases();
    for_each_candidate(own, make_plan, use_plan);
    guarded_free(&own->input);
}

void run_density(density_case *own, exact *x)
{
    run_with(own, x, try_plan);
}

void run_density_unchecked(density_case *own, exact *x)
{
    run_with(own, x, run_plan);
}

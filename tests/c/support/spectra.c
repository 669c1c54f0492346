#include "support/spectra.h"

#include <stdlib.h>

spectrum_case small_spectrum(sgm_device *device, spectrum_kind kind, int64_t channels,
                             int64_t samples)
{
    spectrum_case own = {device, kind, SGM_F32, channels, samples, SGM_SPECTRUM_DEFAULTS, {0}, {0}};
    if (kind == STFT || kind == ISTFT)
        own.options = (sgm_spectrum_options)SGM_STFT_DEFAULTS;
    own.options.segment = 16;
    return own;
}

static int inputs_of(const spectrum_case *own)
{
    return own->kind >= CSD ? 2 : 1;
}

exact *spectrum_noise(const spectrum_case *own)
{
    const int64_t values = spectrum_input(own).values;
    exact *x = noise_values(inputs_of(own) * values, 1);
    /* A second input has something in common with the first, so that their average is not 0. */
    for (int64_t i = 0; inputs_of(own) == 2 && i < values; i++)
        x[values + i] += x[i] + x[(i + 2) % values] / 2;
    const bool is_single = own->type == SGM_F32 || own->type == SGM_C64;
    for (int64_t i = 0; i < inputs_of(own) * values; i++)
        x[i] = is_single ? (float)x[i] : (double)x[i];
    return x;
}

guarded spectrum_guarded(const spectrum_case *own, bool is_output)
{
    const spectrum_array shape = is_output ? spectrum_output(own) : spectrum_input(own);
    guarded made = guarded_make(own->device, shape.type, own->channels, shape.samples, shape.width,
                                is_output ? own->to : own->from);
    made.array.axes = shape.has_segments ? 3 : 2;
    return made;
}

sgm_status spectrum_plan(const spectrum_case *own, const char *candidate, sgm_plan **plan)
{
    static sgm_status (*const planners[])(sgm_device *, const sgm_array *,
                                          const sgm_spectrum_options *, sgm_plan **) = {
        sgm_stft_plan,  sgm_spectrogram_plan, sgm_istft_plan,
        sgm_welch_plan, sgm_csd_plan,         sgm_coherence_plan,
    };
    const arrangement kind = (own->kind == ISTFT ? own->to : own->from).arrangement;
    const bool interleaved = kind == INTERLEAVED || kind == INTERLEAVED_WITH_GAPS;
    const sgm_array signal =
        (interleaved ? sgm_interleaved : sgm_planar)(NULL, own->type, own->channels, own->samples);
    sgm_spectrum_options options = own->options;
    options.candidate = candidate;
    return planners[own->kind](own->device, &signal, &options, plan);
}

exact *spectrum_run(const spectrum_case *own, const sgm_plan *plan, exact *x)
{
    guarded inputs[2];
    sgm_array arrays[2];
    sgm_call call = SGM_CALL_DEFAULTS;
    call.input_count = inputs_of(own);
    for (int i = 0; i < call.input_count; i++) {
        inputs[i] = spectrum_guarded(own, false);
        guarded_put(&inputs[i], x + i * spectrum_input(own).values);
        arrays[i] = inputs[i].array;
    }
    guarded output = spectrum_guarded(own, true);
    call.inputs = arrays;
    call.outputs = &output.array;
    assert_ok(sgm_submit(plan, &call));
    for (int i = 0; i < inputs_of(own); i++)
        guarded_free(&inputs[i]);
    return guarded_take(&output);
}

exact *spectrum_of(const spectrum_case *own, exact *x)
{
    describe_spectrum(own);
    sgm_plan *plan = NULL;
    assert_ok(spectrum_plan(own, NULL, &plan));
    exact *results = spectrum_run(own, plan, x);
    sgm_plan_free(plan);
    return results;
}

void describe_spectrum(const spectrum_case *own)
{
    static const char *const names[] = {"STFT",  "spectrogram", "inverse",
                                        "Welch", "CSD",         "coherence"};
    const sgm_spectrum_options *options = &own->options;
    describe_case("%s of %s %ld x %ld, segment %ld, overlap %ld, FFT %ld, detrend %d, scaling %d, "
                  "average %d, sides %d, centred %d, padded %d, edge %d, from %d/%d to %d/%d",
                  names[own->kind], sgm_type_name(own->type), (long)own->channels,
                  (long)own->samples, (long)options->segment, (long)options->overlap,
                  (long)options->fft_length, options->detrend, options->scaling, options->average,
                  1 + options->two_sided, options->centred, options->padded, options->edge,
                  own->from.arrangement, own->from.on_device, own->to.arrangement,
                  own->to.on_device);
}

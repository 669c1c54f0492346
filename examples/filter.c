/* Low-passes two tones at 1 kHz, and prints the peak that is left of each. */
#include <math.h>
#include <sigmill/sigmill.h>
#include <stdio.h>

enum {
    RATE = 48000,
    TAPS = 129,
    COLUMNS = 3
};
static float input[2][RATE], output[2][RATE], columns[2][COLUMNS][2];
static double taps[TAPS];

int main(int argc, char **argv)
{
    for (int t = 0; t < RATE; t++) {
        input[0][t] = (float)sin(2 * acos(-1) * 200 * t / RATE);
        input[1][t] = (float)sin(2 * acos(-1) * 5000 * t / RATE);
    }
    const sgm_array x = sgm_planar(input, SGM_F32, 2, RATE);
    const sgm_array y = sgm_planar(output, SGM_F32, 2, RATE);
    const sgm_array peaks = sgm_dense(columns, SGM_F32, 3, (int64_t[]){2, COLUMNS, 2});

    sgm_firwin_options design = SGM_FIRWIN_DEFAULTS;
    design.cutoffs = (double[]){1000}, design.cutoff_count = 1, design.rate = RATE;
    sgm_fir_options fir = SGM_FIR_DEFAULTS;
    fir.taps = taps, fir.tap_count = TAPS, fir.phase = SGM_CENTRED;
    sgm_envelope_options envelope = SGM_ENVELOPE_DEFAULTS;
    envelope.columns = COLUMNS;

    sgm_device *device = NULL;
    sgm_plan *filter = NULL, *summary = NULL;
    const bool failed =
        sgm_device_open(argc > 1 ? argv[1] : "auto", &device) || sgm_firwin(&design, TAPS, taps) ||
        sgm_fir_plan(device, &x, &fir, &filter) || sgm_run(filter, &x, &y) ||
        sgm_envelope_plan(device, &y, &envelope, &summary) || sgm_run(summary, &y, &peaks);
    if (failed)
        fprintf(stderr, "%s\n", sgm_last_error());
    else /* the maximum of the middle column, away from the signal's ends */
        printf("200 Hz: %.6f\n5 kHz: %.6f\n", columns[0][1][1], columns[1][1][1]);
    sgm_plan_free(filter);
    sgm_plan_free(summary);
    sgm_device_close(device);
    return failed;
}

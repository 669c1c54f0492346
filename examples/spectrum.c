/* Prints the frequency and the power of the strongest tone in each of two channels. */
#include <math.h>
#include <sigmill/sigmill.h>
#include <stdio.h>

enum {
    RATE = 40960,
    SEGMENT = 1024,
    BINS = SEGMENT / 2 + 1
};
static float input[2][RATE], power[2][BINS];

static void print_strongest(const float *bins)
{
    int best = 0;
    for (int k = 1; k < BINS; k++)
        best = bins[k] > bins[best] ? k : best;
    printf("frequency: %d Hz, power: %.6f\n", best * RATE / SEGMENT, bins[best]);
}

int main(int argc, char **argv)
{
    for (int t = 0; t < RATE; t++) {
        input[0][t] = (float)sin(2 * acos(-1) * 440 * t / RATE);
        input[1][t] = (float)(0.2 * sin(2 * acos(-1) * 5000 * t / RATE));
    }
    const sgm_array x = sgm_planar(input, SGM_F32, 2, RATE);
    const sgm_array y = sgm_planar(power, SGM_F32, 2, BINS);

    /* With this scaling, a tone's bin holds its mean square. */
    sgm_spectrum_options welch = SGM_SPECTRUM_DEFAULTS;
    welch.segment = SEGMENT, welch.rate = RATE, welch.scaling = SGM_SCALING_SPECTRUM;

    sgm_device *device = NULL;
    sgm_plan *plan = NULL;
    const bool failed = sgm_device_open(argc > 1 ? argv[1] : "auto", &device) ||
                        sgm_welch_plan(device, &x, &welch, &plan) || sgm_run(plan, &x, &y);
    if (failed)
        fprintf(stderr, "%s\n", sgm_last_error());
    for (int channel = 0; !failed && channel < 2; channel++)
        print_strongest(power[channel]);
    sgm_plan_free(plan);
    sgm_device_close(device);
    return failed;
}

/* Applies quantum gates to a state vector that stays on the device, and checks the result. A
 * Hadamard gate and a chain of controlled NOTs turn |0...0> into (|0...0> + |1...1>) / sqrt(2). */
#include <complex.h>
#include <math.h>
#include <sigmill/sigmill.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    QUBITS = 20,
    STATES = 1 << QUBITS
};

static const float complex hadamard[2][2] = {{0.70710678F, 0.70710678F},
                                             {0.70710678F, -0.70710678F}};
static const float complex controlled_not[4][4] = {
    {1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 0, 1}, {0, 0, 1, 0}};
static float complex state[STATES] = {1};

static void check(sgm_status status)
{
    if (status != SGM_OK) {
        fprintf(stderr, "%s\n", sgm_last_error());
        exit(1);
    }
}

/* Seen as [qubits above, the gate's qubits, qubits below], the state is a batch of matrices, and
 * the gate multiplies each of them. The two buffers then change places. */
static void apply(sgm_device *device, const void *gate, int64_t side, int lowest_qubit,
                  sgm_buffer **buffers)
{
    const int64_t below = INT64_C(1) << lowest_qubit;
    const sgm_array shape =
        sgm_dense(NULL, SGM_C64, 3, (int64_t[]){STATES / side / below, side, below});
    const sgm_array inputs[] = {sgm_planar(gate, SGM_C64, side, side),
                                sgm_in_buffer(shape, buffers[0])};
    const sgm_array output = sgm_in_buffer(shape, buffers[1]);
    sgm_plan *plan = NULL;
    check(sgm_matmul_plan(device, &inputs[0], &inputs[1], &output, NULL, &plan));
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = inputs;
    call.input_count = 2;
    call.outputs = &output;
    check(sgm_submit(plan, &call));
    sgm_plan_free(plan);
    buffers[0] = output.buffer;
    buffers[1] = inputs[1].buffer;
}

int main(int argc, char **argv)
{
    sgm_device *device = NULL;
    sgm_buffer *buffers[2];
    check(sgm_device_open(argc > 1 ? argv[1] : "cpu", &device));
    check(sgm_buffer_create(device, sizeof state, &buffers[0]));
    check(sgm_buffer_create(device, sizeof state, &buffers[1]));
    const sgm_array on_host = sgm_planar(state, SGM_C64, 1, STATES);
    sgm_array on_device = sgm_in_buffer(on_host, buffers[0]);
    check(sgm_copy(device, NULL, &on_host, &on_device));

    apply(device, hadamard, 2, QUBITS - 1, buffers);
    for (int qubit = QUBITS - 2; qubit >= 0; qubit--)
        apply(device, controlled_not, 4, qubit, buffers);

    on_device.buffer = buffers[0];
    check(sgm_copy(device, NULL, &on_device, &on_host));
    sgm_buffer_free(buffers[0]);
    sgm_buffer_free(buffers[1]);
    sgm_device_close(device);

    double error = 0;
    for (int i = 0; i < STATES; i++)
        error += cabs(state[i] - (i == 0 || i == STATES - 1 ? sqrt(0.5) : 0));
    printf("all zeros: %.6f\nall ones: %.6f\nerror: %.1e\n", cabs(state[0] * state[0]),
           cabs(state[STATES - 1] * state[STATES - 1]), error);
    return error < 1e-6 ? 0 : 1;
}

/* A tiny kernel with a body of the test's choice, launched below the operations. */
#ifndef TESTS_PROBE_H
#define TESTS_PROBE_H

#include "device/kernel.h"
#include "support/harness.h"

/* The text of a kernel in which one thread of each group runs `body`. */
#define PROBE(body)                                                        \
    "STRUCT(ProbeArgs) { View x; View y; };\n"                             \
    "KERNEL(probe) IN(0, uint, x) OUT(1, uint, y) ARGS(2, ProbeArgs, p)\n" \
    "BEGIN if (THREAD == 0u) {\n" body "\n} END\n"

sgm_kernel probe_kernel(const char *text);

/* Adds x[GROUP] to y[GROUP]. */
extern const sgm_kernel probe_adder;

/* Returns the first failure. If there is none, fails the test unless the kernel did what
 * probe_adder does and no more. x and y are in one buffer if `together`. */
sgm_status probe_run(sgm_device *device, const sgm_kernel *kernel, int64_t groups, bool together);

/* Fails the test unless the device still uploads, runs a kernel and downloads. */
void check_usable(sgm_device *device);

#endif

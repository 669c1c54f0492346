/* Running an example on a device, with its arrays in buffers that are just large enough. */
#ifndef SGM_CATALOGUE_CALL_H
#define SGM_CATALOGUE_CALL_H

#include "catalogue/examples.h"

/* An operation's problem of that index, with the typical shape and all else filled in. */
sgm_kernel_options sgm_example_problem(const sgm_examples *examples, int index);

/* Plans the problem and makes its buffers, uninitialised. Release the call even if this fails. */
sgm_status sgm_example_prepare(sgm_device *device, const sgm_examples *examples,
                               const sgm_kernel_options *problem, sgm_example_call *call);

sgm_status sgm_example_run(sgm_device *device, const sgm_example_call *call);

void sgm_example_release(sgm_example_call *call);

#endif

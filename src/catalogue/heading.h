/* The comment that opens an exported kernel, and says how to launch it. */
#ifndef SGM_CATALOGUE_HEADING_H
#define SGM_CATALOGUE_HEADING_H

#include "catalogue/targets.h"
#include "sigmill/kernels.h"

/* Of a source that has all but its text. Release it with free(). */
sgm_status sgm_heading_write(const char *name, const sgm_target *target,
                             const sgm_kernel_source *source, char **heading);

#endif

/* The figure of `peacoqc`: each channel over the run, with its peaks and what was removed. */
#ifndef CLI_QUALITY_H
#define CLI_QUALITY_H

#include "cytometry/sample.h"

outcome draw_quality(const sample *own, sgm_output *output);

#endif

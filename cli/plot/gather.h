/* From the options and a recording to all that a picture of power shows. */
#ifndef CLI_GATHER_H
#define CLI_GATHER_H

#include "plot/power.h"

/* Fills in a plot that has its signal, span and heading; `in_counts` is as for unit_name(). Free
 * its power's data, also after a failure. */
outcome gather_power(const settings *asked, input *source, box page, bool in_counts,
                     power_plot *plot);

#endif

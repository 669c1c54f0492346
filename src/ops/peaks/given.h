/* A call of sgm_peak_measure_plan(). */
#ifndef SGM_PEAKS_GIVEN_H
#define SGM_PEAKS_GIVEN_H

#include "ops/peaks/finder.h"
#include "plan/call.h"

/* Completes every row of the table, and counts them. The finder has its call. */
sgm_status sgm_measure_given(sgm_finder *finder, const sgm_blocks *blocks, sgm_event_table *table);

#endif

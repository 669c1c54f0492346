/* The conversions at the two ends of a pipeline, between stored and physical values. */
#ifndef SGM_PIPELINE_CONVERTER_H
#define SGM_PIPELINE_CONVERTER_H

#include "pipeline/signal.h"
#include "plan/operation.h"
#include "sigmill/convert.h"

typedef struct sgm_converter {
    bool encodes;   /* from physical values to stored ones, rather than the reverse */
    double *scales; /* the gains, then the offsets; NULL for none */
    /* By the layout of the stored side, which is not known until the first block. */
    sgm_plan *plans[2];
    sgm_type types[2];
    int64_t counts[SGM_CONVERT_COUNTS]; /* totals */
} sgm_converter;

/* With no `stored` description, only the type changes. Release it even if this fails. */
sgm_status sgm_converter_init(sgm_converter *converter, const sgm_signal *stored, bool encodes);
void sgm_converter_release(sgm_converter *converter);

/* The physical side is planar, and always of one type. The two sides and the description are all
 * real, or all complex. */
sgm_status sgm_converter_run(sgm_converter *converter, sgm_queue *queue, const sgm_view *from,
                             const sgm_view *to);

#endif

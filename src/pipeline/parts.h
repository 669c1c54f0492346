/* What treats a complex signal's real and imaginary parts alike takes them as real channels. */
#ifndef SGM_PIPELINE_PARTS_H
#define SGM_PIPELINE_PARTS_H

#include "base/view.h"

/* A real view as it is, and a complex one as a real array of [2, channels, samples]. */
static inline sgm_array sgm_view_parts(const sgm_view *view)
{
    if (!sgm_type_is_complex(view->type))
        return sgm_view_array(view);
    return (sgm_array){
        .type = sgm_real_type(view->type),
        .axes = 3,
        .size = {2, view->rows, view->samples},
        .stride = {1, 2 * view->row_stride, 2 * view->sample_stride},
        .data = view->data,
        .buffer = view->buffer,
        .offset = 2 * view->offset,
    };
}

#endif

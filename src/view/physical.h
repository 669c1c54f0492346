/* From columns of stored values to physical ones. */
#ifndef SGM_VIEW_PHYSICAL_H
#define SGM_VIEW_PHYSICAL_H

#include "pipeline/pipeline.h"

/* Converts in place, with the rounding of a pipeline on the CPU. `rows` gives, for each row of
 * `columns`, a real channel of the pipeline's input or a part of a complex one. */
sgm_status sgm_make_physical(const sgm_pipeline *pipeline, const int64_t *rows,
                             const sgm_view *columns);

#endif

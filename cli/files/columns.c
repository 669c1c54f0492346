#include "files/columns.h"

#include "files/values.h"

outcome compute_columns(input *source, int64_t columns, sgm_array *envelope)
{
    const sgm_type type = value_type(source->signal);
    const int64_t size[] = {value_rows(source->signal), columns, 2};
    *envelope = sgm_dense(allocate(size[0] * columns * 2, sgm_type_size(type)), type, 3, size);
    if (!envelope->data)
        return FAILED;
    return check(sgm_job_envelope(source->recording, source->pipeline, &source->job, envelope));
}

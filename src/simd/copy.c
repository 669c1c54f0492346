#include "simd/copy.h"

#include "simd/isa.h"

SGM_PICK_KERNELS(sgm_copy_kernels)

void sgm_copy_in_vectors(int isa, const sgm_view *from, const sgm_view *to, bool streaming)
{
    /* Shuffles keep every bit, so any element of a real's size may pass for one. */
    const int64_t size = (int64_t)sgm_type_size(from->type);
    const sgm_copy_kernels *kernels = sgm_copy_kernels_for(isa, size == 4 ? SGM_F32 : SGM_F64);
    const bool fits = (size == 4 || size == 8) && from->width == 1 &&
                      ((uintptr_t)from->data | (uintptr_t)to->data) % (uintptr_t)size == 0;
    const bool turns = fits && sgm_min(to->rows, to->samples) > 1 &&
                       sgm_max(to->rows, to->samples) >= kernels->lanes;
    if (turns && from->sample_stride == 1 && to->row_stride == 1)
        kernels->transpose(sgm_view_at(from, 0, 0), from->row_stride * size, to->rows, to->samples,
                           sgm_view_at(to, 0, 0), to->sample_stride * size, streaming);
    else if (turns && from->row_stride == 1 && to->sample_stride == 1)
        kernels->transpose(sgm_view_at(from, 0, 0), from->sample_stride * size, to->samples,
                           to->rows, sgm_view_at(to, 0, 0), to->row_stride * size, streaming);
    else if (fits && to->rows == 1 && from->sample_stride == 2 && to->sample_stride == 1)
        kernels->take_evens(sgm_view_at(from, 0, 0), to->samples, sgm_view_at(to, 0, 0));
    else
        sgm_view_copy(from, to);
}

/* Copies between the planar and the interleaved layout, in vectors. */
#ifndef SGM_SIMD_COPY_H
#define SGM_SIMD_COPY_H

#include "base/view.h"

/* As sgm_view_copy(). With `streaming` it may store past the caches, and
 * finish_streaming() must come before another thread reads. */
void sgm_copy_in_vectors(int isa, const sgm_view *from, const sgm_view *to, bool streaming);

typedef struct sgm_copy_kernels {
    int64_t lanes;
    /* to[c][r] = from[r][c], for at least `lanes` of either. The steps are the bytes between rows.
     */
    void (*transpose)(const char *from, int64_t from_step, int64_t rows, int64_t columns, char *to,
                      int64_t to_step, bool streaming);
    /* to[i] = from[2 i], which is one channel of stereo. */
    void (*take_evens)(const void *from, int64_t count, void *to);
} sgm_copy_kernels;

#endif

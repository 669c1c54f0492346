/* The CPU's reference kernels. */
#ifndef SGM_REFERENCE_CPU_H
#define SGM_REFERENCE_CPU_H

#include "ops/reference/reference.h"
#include "simd/isa.h"

/* A set's members are filled up to a multiple of this for sorting. */
#define SGM_REFERENCE_GRAIN 16

/* Some instants of all channels, planar. The input's rows may be read a vector past their ends. */
typedef struct sgm_reference_run {
    const sgm_reference *reference;
    sgm_view x, y;
    void *references; /* room for one row */
    void *work;       /* and for a vector for each member */
    bool streaming;
    /* The next block's input, in a share for each row, to be fetched while results are stored. */
    const void *soon;
    int64_t soon_stride;
} sgm_reference_run;

typedef struct sgm_reference_kernels {
    /* Copies planar rows that may lie far apart. */
    void (*gather)(const sgm_view *from, const sgm_view *to);
    void (*subtract)(const sgm_reference_run *run);
} sgm_reference_kernels;

SGM_PICK_KERNELS(sgm_reference_kernels)

#endif

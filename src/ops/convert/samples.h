/* Telling a kernel the type of its samples; samples.fragment is the kernel's side. */
#ifndef SGM_CONVERT_SAMPLES_H
#define SGM_CONVERT_SAMPLES_H

#include "sigmill/array.h"

enum {
    SGM_KIND_UNSIGNED,
    SGM_KIND_SIGNED,
    SGM_KIND_FLOAT,
};

static inline int sgm_type_kind(sgm_type type)
{
    if (!sgm_type_is_integer(type))
        return SGM_KIND_FLOAT;
    const bool is_unsigned =
        type == SGM_U8 || type == SGM_U16 || type == SGM_U32 || type == SGM_U64;
    return is_unsigned ? SGM_KIND_UNSIGNED : SGM_KIND_SIGNED;
}

/* The bits that hold an integer's value. */
static inline int sgm_type_bits(sgm_type type)
{
    return type == SGM_I24 ? 24 : 8 * (int)sgm_type_size(type);
}

/* clang-format off */
#define SGM_SAMPLE_DEFINES(prefix, type) \
    {prefix "_BYTES", (int64_t)sgm_type_size(type)}, {prefix "_KIND", sgm_type_kind(type)}
/* clang-format on */

#endif

/* Arrays: borrowed views of samples in host memory or on a device. */
#ifndef SIGMILL_ARRAY_H
#define SIGMILL_ARRAY_H

#include "sigmill/status.h"

SGM_BEGIN_DECLS

#define SGM_MAX_AXES 8

/* Element types, in the machine's byte order. */
typedef enum sgm_type {
    SGM_NO_TYPE = 0, /* in options: "choose for me" */
    SGM_I8,
    SGM_U8,
    SGM_I16,
    SGM_U16,
    SGM_I24, /* -2^23 to 2^23 - 1, held in an int32_t */
    SGM_I32,
    SGM_U32,
    SGM_I64,
    SGM_U64,
    SGM_F32,
    SGM_F64,
    SGM_C64, /* a float for the real part, then one for the imaginary part */
    SGM_C128,
} sgm_type;

/* The two fast arrangements of [channels, samples]. Arrays with other strides are repacked. */
typedef enum sgm_layout {
    SGM_PLANAR,      /* a channel's samples are adjacent */
    SGM_INTERLEAVED, /* an instant's channels are adjacent */
} sgm_layout;

typedef struct sgm_buffer sgm_buffer;

/* The last axis is time; the axes before it count as channels, in row-major order. Element
 * (i, j, ...) lies offset + i * stride[0] + j * stride[1] + ... elements past the start of
 * `buffer`, or of `data` when there is no buffer. */
typedef struct sgm_array {
    sgm_type type;
    int axes;
    int64_t size[SGM_MAX_AXES];
    int64_t stride[SGM_MAX_AXES]; /* in elements; may be negative, and zero in an input */
    void *data;                   /* host memory, aligned for the type */
    sgm_buffer *buffer;
    int64_t offset;
} sgm_array;

/* Arrays of [channels, samples] with no gaps. `data` may be NULL when only the shape matters, as
 * for a plan. Sizes are checked where the array is used. */
SGM_API sgm_array sgm_planar(const void *data, sgm_type type, int64_t channels, int64_t samples);
SGM_API sgm_array sgm_interleaved(const void *data, sgm_type type, int64_t channels,
                                  int64_t samples);

/* A row-major array of any shape. */
SGM_API sgm_array sgm_dense(const void *data, sgm_type type, int axes, const int64_t *size);

/* The same shape and strides, over a device's buffer. */
SGM_API sgm_array sgm_in_buffer(sgm_array shape, sgm_buffer *buffer);

/* Elements first ... first + count - 1 of one axis. A range that is not inside the array gives an
 * array without axes, which every function refuses. */
SGM_API sgm_array sgm_slice(sgm_array array, int axis, int64_t first, int64_t count);

/* Bytes an element; 0 for a value that is no type. */
SGM_API size_t sgm_type_size(sgm_type type);

/* NumPy's name ("int16", "float32", "complex64"), or "int24". */
SGM_API const char *sgm_type_name(sgm_type type);
SGM_API sgm_status sgm_type_parse(const char *name, sgm_type *type);

SGM_API bool sgm_type_is_integer(sgm_type type);
SGM_API bool sgm_type_is_complex(sgm_type type);

/* What a signal of this type is computed in: float32 for integers of up to 24 bits, float64 for
 * wider ones, and the type itself otherwise. */
SGM_API sgm_type sgm_compute_type(sgm_type type);

SGM_END_DECLS

#endif

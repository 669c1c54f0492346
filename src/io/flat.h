/* Samples that lie in a file with no gaps and no compression, as in raw and .npy files. */
#ifndef SGM_IO_FLAT_H
#define SGM_IO_FLAT_H

#include "io/format.h"

typedef struct sgm_flat {
    int64_t offset;     /* of the first sample, in bytes */
    int64_t row_length; /* samples from one channel's start to the next one's, if planar */
    int size;           /* bytes a sample: also 3 for int24, and 2 for float16 read as float32 */
    bool big_endian;    /* not with int24 */
    sgm_type part;      /* of complex integers; else SGM_NO_TYPE */
} sgm_flat;

/* The bytes that a sample takes in a file. */
int sgm_packed_size(sgm_type type);

/* For interleaved samples from `offset` on. */
sgm_flat sgm_flat_of(sgm_datatype datatype, int64_t offset);

/* Copies `flat` to the heap as a recording's or writer's state, which free() releases. */
sgm_status sgm_flat_state(sgm_flat flat, void **state);

/* A format's `read` and `write`, for such a state. */
sgm_status sgm_flat_read(sgm_recording *recording, sgm_sample_run run, void *samples);
sgm_status sgm_flat_write(sgm_writer *writer, sgm_sample_run run, const void *samples);

/* Reads the `count` samples of `type` that lie from byte `offset` on. */
sgm_status sgm_flat_read_at(const sgm_flat *flat, const sgm_file *file, int64_t offset,
                            sgm_type type, int64_t count, void *samples);

/* Makes samples of the file's bytes for them, which it may change. Those of complex integers
 * are aligned and apart from `samples`; others may also be the end of the samples' room. */
void sgm_flat_decode(const sgm_flat *flat, sgm_type type, unsigned char *bytes, int64_t count,
                     void *samples);

/* `packed` may be the last three quarters of `values`. */
void sgm_widen_int24(const unsigned char *packed, int64_t count, int32_t *values);

/* An unsigned integer of 1 to 8 bytes from a header. */
uint64_t sgm_unpack_integer(const unsigned char *bytes, int size, bool big_endian);

#endif

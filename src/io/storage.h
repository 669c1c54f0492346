/* Choosing the sample type and the scale in which a file stores a signal. */
#ifndef SGM_IO_STORAGE_H
#define SGM_IO_STORAGE_H

#include "io/datatype.h"
#include "ops/convert/samples.h"

/* The unit of audio, whose integers span -1 to 1. */
#define SGM_FULL_SCALE "FS"

#define SGM_TYPE_BIT(type) (1U << (type))
#define SGM_ALL_TYPES (SGM_TYPE_BIT(SGM_C128 + 1) - SGM_TYPE_BIT(SGM_I8))

/* What a kind of file can hold. */
typedef struct sgm_storage {
    const char *name; /* for messages */
    unsigned types;   /* a set of SGM_TYPE_BIT()s */
    sgm_layout layout;
    bool physical;      /* by default it holds computed values, whatever the source's type */
    bool scales_itself; /* it takes computed values, and makes integers of them when it ends */
    bool audio;         /* floats become its integers at full scale */
    bool bounded;       /* its floats must lie in -1 to 1 */
    bool is_lossy;      /* it gives back other values than it was given */
    bool physical_after_stages; /* only a copy keeps the source's type */
    bool has_datatypes;         /* also complex integers, and big-endian samples */
    sgm_datatype only;          /* what its extension stands for, if this has a part */
} sgm_storage;

static inline bool sgm_type_is_unsigned(sgm_type type)
{
    return sgm_type_kind(type) == SGM_KIND_UNSIGNED;
}

/* Sets the gain and offset with which `type` spans -1 to 1. */
void sgm_use_full_scale(sgm_type type, sgm_channel *channel);

/* Describes `length` samples of `signal` as the file at `path` will store them. The caller frees
 * *stored even if this fails. */
sgm_status sgm_choose_storage(const char *path, const sgm_storage *storage,
                              const sgm_signal *signal, int64_t length,
                              const sgm_writer_options *options, sgm_signal **stored);

#endif

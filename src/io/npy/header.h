/* The header of a .npy file: a magic string, a version, a length, and a Python dictionary. */
#ifndef SGM_IO_NPY_HEADER_H
#define SGM_IO_NPY_HEADER_H

#include "io/flat.h"

#define SGM_NPY_MAGIC "\x93NUMPY"
#define SGM_NPY_MAGIC_SIZE 6

/* NumPy's own limit. */
#define SGM_NPY_MAX_AXES 64

typedef struct sgm_npy_header {
    sgm_type type;
    sgm_flat flat; /* but for its row length */
    char descr[16];
    bool fortran_order;
    int axes;
    int64_t shape[SGM_NPY_MAX_AXES]; /* each below SGM_MAX_POSITION */
} sgm_npy_header;

/* Room for the longest shape as text. */
typedef struct sgm_shape_text {
    char text[SGM_NPY_MAX_AXES * 21 + 4];
} sgm_shape_text;

/* As Python writes a tuple: "(3,)", "(2, 5)". */
sgm_shape_text sgm_npy_shape_text(int axes, const int64_t *shape);

sgm_status sgm_npy_read_header(const sgm_file *file, sgm_npy_header *header);

/* Likewise for any dtype, without the type and size that follow from `descr`. */
sgm_status sgm_npy_read_dictionary(const sgm_file *file, sgm_npy_header *header);

/* Writes the header of a little-endian array with the type and sizes of `shape`. With two axes it
 * always takes 128 bytes. */
sgm_status sgm_npy_write_header(sgm_output *output, int64_t offset, const sgm_array *shape,
                                bool fortran);

#endif

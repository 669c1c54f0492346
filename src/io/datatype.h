/* Sample types as radio software names them, such as "cu8" and "ri16_be". No sgm_type is a pair of
 * integers, so in memory those are complex floats that hold the same numbers. */
#ifndef SGM_IO_DATATYPE_H
#define SGM_IO_DATATYPE_H

#include "sigmill/recording.h"

typedef struct sgm_datatype {
    sgm_type part; /* a real sample's type, or that of each half of a complex one */
    bool is_complex;
    bool big_endian;
} sgm_datatype;

/* False if the name is none. Case makes no difference, and nor does s for i. */
bool sgm_datatype_parse(const char *name, sgm_datatype *datatype);

/* As SigMF spells it. The part must be one that SigMF has. */
typedef struct sgm_datatype_name {
    char text[8];
} sgm_datatype_name;
sgm_datatype_name sgm_datatype_name_of(sgm_datatype datatype);

/* Its name as a recording's `variant`, where the type in memory does not tell it. */
sgm_status sgm_datatype_variant(sgm_datatype datatype, char **variant);

sgm_datatype sgm_datatype_of(sgm_type type);

/* The type that holds its values in memory. */
sgm_type sgm_datatype_held_as(sgm_datatype datatype);

static inline bool sgm_is_integer_iq(sgm_datatype datatype)
{
    return datatype.is_complex && sgm_type_is_integer(datatype.part);
}

/* The offset that puts the middle of unsigned IQ at 0: -127.5 for cu8. Else 0. */
double sgm_datatype_centring(sgm_datatype datatype);

/* Turns `count` integers into the floats that hold such parts. */
void sgm_widen_parts(sgm_type part, const void *integers, int64_t count, void *floats);

typedef struct sgm_rounding {
    int64_t clipped, nans;
    bool has_large;     /* a part over two steps from mid-range, or a real over one from 0 */
    bool has_fractions; /* before any such, a value that was not whole, or may not have been */
} sgm_rounding;

/* The reverse, which rounds half to even, saturates, turns NaN to 0, and adds to the counts. */
void sgm_narrow_parts(sgm_type part, const void *floats, int64_t count, void *integers,
                      sgm_rounding *rounding);

#endif

/* Complex arithmetic, element by element. */
#ifndef SIGMILL_COMPLEX_H
#define SIGMILL_COMPLEX_H

#include "sigmill/plan.h"

SGM_BEGIN_DECLS

typedef enum sgm_complex_function {
    SGM_COMPLEX_MULTIPLY,  /* a b */
    SGM_COMPLEX_CONJUGATE, /* the conjugate of a */
    SGM_COMPLEX_MAGNITUDE, /* |a|, which overflows only if the result does */
    SGM_COMPLEX_POWER,     /* |a| squared */
    SGM_COMPLEX_PHASE,     /* the angle of a from -pi to pi, as atan2 gives it */
} sgm_complex_function;

typedef struct sgm_complex_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    sgm_complex_function function;
    bool conjugate; /* multiply by the conjugate of b */
    bool broadcast; /* b is one channel, such as a filter's spectrum, that multiplies all of a's */
} sgm_complex_options;

/* clang-format off */
#define SGM_COMPLEX_DEFAULTS \
    {sizeof(sgm_complex_options), NULL, SGM_TUNE_AUTO, SGM_COMPLEX_MULTIPLY, false, false}
/* clang-format on */

/* Plans a function of arrays like `input`, whose type says how complex numbers are held.
 *
 * With complex64 or complex128, each complex operand is one array. With float32 or float64 it is
 * two, the real parts and then the imaginary parts: a product then has four inputs and two outputs.
 * A magnitude, power or phase is one real array of the same precision. All arrays have one shape,
 * but for a broadcast b. An output may be the very elements of an input of its own type. */
SGM_API sgm_status sgm_complex_plan(sgm_device *device, const sgm_array *input,
                                    const sgm_complex_options *options, sgm_plan **plan);

SGM_END_DECLS

#endif

#include "io/datatype.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "base/text.h"
#include "base/view.h"
#include "io/storage.h"
#include "ops/convert/cpu.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    sgm_type type;
} parts[] = {
    {"i8", SGM_I8},   {"u8", SGM_U8},   {"i16", SGM_I16}, {"u16", SGM_U16},
    {"i32", SGM_I32}, {"u32", SGM_U32}, {"f32", SGM_F32}, {"f64", SGM_F64},
    {"s8", SGM_I8},   {"s16", SGM_I16}, {"s32", SGM_I32},
};

bool sgm_datatype_parse(const char *name, sgm_datatype *datatype)
{
    char text[sizeof(sgm_datatype_name)] = "";
    if (strlen(name) >= sizeof text)
        return false;
    for (int i = 0; name[i]; i++)
        text[i] = sgm_lower(name[i]);
    char *order = text + strcspn(text, "_");
    const bool big_endian = strcmp(order, "_be") == 0;
    if ((*text != 'c' && *text != 'r') || (*order && !big_endian && strcmp(order, "_le") != 0))
        return false;
    *order = '\0';
    for (int i = 0; i < SGM_COUNT_OF(parts); i++) {
        if (strcmp(text + 1, parts[i].name) == 0) {
            const sgm_type part = parts[i].type;
            *datatype = (sgm_datatype){part, *text == 'c', big_endian && sgm_type_size(part) > 1};
            return true;
        }
    }
    return false;
}

bool sgm_is_datatype(const char *name)
{
    sgm_datatype datatype;
    return name && sgm_datatype_parse(name, &datatype);
}

sgm_datatype_name sgm_datatype_name_of(sgm_datatype datatype)
{
    int i = 0;
    while (i + 1 < SGM_COUNT_OF(parts) && parts[i].type != datatype.part)
        i++;
    const char *order = datatype.big_endian ? "_be" : "_le";
    sgm_datatype_name name;
    snprintf(name.text, sizeof name.text, "%c%.3s%s", datatype.is_complex ? 'c' : 'r',
             parts[i].name, sgm_type_size(datatype.part) > 1 ? order : "");
    return name;
}

sgm_status sgm_datatype_variant(sgm_datatype datatype, char **variant)
{
    if (!sgm_is_integer_iq(datatype) && !datatype.big_endian)
        return SGM_OK;
    *variant = sgm_format("%s", sgm_datatype_name_of(datatype).text);
    return *variant ? SGM_OK : SGM_ERROR_MEMORY;
}

sgm_datatype sgm_datatype_of(sgm_type type)
{
    const bool is_complex = sgm_type_is_complex(type);
    return (sgm_datatype){is_complex ? sgm_real_type(type) : type, is_complex, false};
}

sgm_type sgm_datatype_held_as(sgm_datatype datatype)
{
    if (!datatype.is_complex)
        return datatype.part;
    return sgm_compute_type(datatype.part) == SGM_F32 ? SGM_C64 : SGM_C128;
}

double sgm_datatype_centring(sgm_datatype datatype)
{
    const bool is_offset = datatype.is_complex && sgm_type_is_unsigned(datatype.part);
    return is_offset ? 0.5 - ldexp(1, sgm_type_bits(datatype.part) - 1) : 0;
}

/* A file knows no device, so it takes the best that this processor runs. */
static const sgm_convert_kernels *kernels_for(sgm_type part)
{
    int isa = 0;
    while (isa + 1 < SGM_ISA_COUNT && !sgm_isa_works(isa))
        isa++;
    return sgm_convert_kernels_for(isa, sgm_compute_type(part));
}

void sgm_widen_parts(sgm_type part, const void *integers, int64_t count, void *floats)
{
    kernels_for(part)->widen(part, integers, count, floats);
}

/* One large value settles it, which in most signals is among the first. */
static void judge_size(sgm_type part, const void *floats, int64_t count, sgm_rounding *rounding)
{
    const double middle = -sgm_datatype_centring((sgm_datatype){part, true, false});
    const bool is_double = sgm_compute_type(part) == SGM_F64;
    for (int64_t i = 0; i < count && !rounding->has_large; i++) {
        const double value = is_double ? ((const double *)floats)[i] : ((const float *)floats)[i];
        rounding->has_large = fabs(value - middle) > 2;
        rounding->has_fractions |= value > floor(value);
    }
}

void sgm_narrow_parts(sgm_type part, const void *floats, int64_t count, void *integers,
                      sgm_rounding *rounding)
{
    int64_t counts[SGM_CONVERT_COUNTS] = {0};
    kernels_for(part)->narrow(part, floats, count, integers, counts);
    rounding->clipped += counts[SGM_CONVERT_CLIPPED];
    rounding->nans += counts[SGM_CONVERT_NANS];
    judge_size(part, floats, count, rounding);
}

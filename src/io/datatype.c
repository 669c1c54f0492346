#include "io/datatype.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "base/view.h"
#include "io/storage.h"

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
    /* Not tolower(), for which a Turkish I is no i. */
    char text[sizeof(sgm_datatype_name)] = "";
    if (strlen(name) >= sizeof text)
        return false;
    for (int i = 0; name[i]; i++)
        text[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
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

/* Each integer type, the float that holds it, and its range. */
#define EACH_PART(DO)                                  \
    DO(SGM_I8, int8_t, float, INT8_MIN, INT8_MAX)      \
    DO(SGM_U8, uint8_t, float, 0, UINT8_MAX)           \
    DO(SGM_I16, int16_t, float, INT16_MIN, INT16_MAX)  \
    DO(SGM_U16, uint16_t, float, 0, UINT16_MAX)        \
    DO(SGM_I32, int32_t, double, INT32_MIN, INT32_MAX) \
    DO(SGM_U32, uint32_t, double, 0, UINT32_MAX)

void sgm_widen_parts(sgm_type part, const void *restrict integers, int64_t count,
                     void *restrict floats)
{
#define WIDEN(code, integer, real, lowest, highest) \
    if (part == (code))                             \
        for (int64_t i = 0; i < count; i++)         \
            ((real *)floats)[i] = ((const integer *)integers)[i];
    EACH_PART(WIDEN)
#undef WIDEN
}

static inline double round_within(double value, double lowest, double highest, sgm_rounding *counts)
{
    const double whole = rint(value);
    counts->nans += isnan(value) != 0;
    counts->clipped += (whole < lowest) | (whole > highest);
    counts->large += fabs(value - (lowest + highest) / 2) > 2;
    counts->fractions += whole != value;
    const double raised = whole < lowest ? lowest : whole;
    return isnan(value) ? 0 : raised > highest ? highest : raised;
}

void sgm_narrow_parts(sgm_type part, const void *restrict floats, int64_t count,
                      void *restrict integers, sgm_rounding *counts)
{
    sgm_rounding own = *counts;
#define NARROW(code, integer, real, lowest, highest) \
    if (part == (code))                              \
        for (int64_t i = 0; i < count; i++)          \
            ((integer *)integers)[i] =               \
                (integer)round_within(((const real *)floats)[i], lowest, highest, &own);
    EACH_PART(NARROW)
#undef NARROW
    *counts = own;
}

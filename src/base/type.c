#include "base/error.h"
#include "base/sizes.h"
#include "sigmill/array.h"

#include <string.h>

typedef struct type_facts {
    const char *name;
    size_t size;
    sgm_type compute;
} type_facts;

static const type_facts types[] = {
    [SGM_NO_TYPE] = {"no type", 0, SGM_NO_TYPE},
    [SGM_I8] = {"int8", 1, SGM_F32},
    [SGM_U8] = {"uint8", 1, SGM_F32},
    [SGM_I16] = {"int16", 2, SGM_F32},
    [SGM_U16] = {"uint16", 2, SGM_F32},
    [SGM_I24] = {"int24", 4, SGM_F32},
    [SGM_I32] = {"int32", 4, SGM_F64},
    [SGM_U32] = {"uint32", 4, SGM_F64},
    [SGM_I64] = {"int64", 8, SGM_F64},
    [SGM_U64] = {"uint64", 8, SGM_F64},
    [SGM_F32] = {"float32", 4, SGM_F32},
    [SGM_F64] = {"float64", 8, SGM_F64},
    [SGM_C64] = {"complex64", 8, SGM_C64},
    [SGM_C128] = {"complex128", 16, SGM_C128},
};

static const type_facts *facts(sgm_type type)
{
    return &types[(unsigned)type < (unsigned)SGM_COUNT_OF(types) ? type : SGM_NO_TYPE];
}

size_t sgm_type_size(sgm_type type)
{
    return facts(type)->size;
}

const char *sgm_type_name(sgm_type type)
{
    return facts(type)->name;
}

sgm_type sgm_compute_type(sgm_type type)
{
    return facts(type)->compute;
}

bool sgm_type_is_integer(sgm_type type)
{
    return type >= SGM_I8 && type <= SGM_U64;
}

bool sgm_type_is_complex(sgm_type type)
{
    return type == SGM_C64 || type == SGM_C128;
}

sgm_status sgm_type_parse(const char *name, sgm_type *type)
{
    SGM_REQUIRE(name);
    SGM_REQUIRE(type);
    for (int i = SGM_I8; i < SGM_COUNT_OF(types); i++) {
        if (strcmp(name, types[i].name) == 0) {
            *type = (sgm_type)i;
            return SGM_OK;
        }
    }
    return sgm_fail(SGM_ERROR_SYNTAX,
                    "'%.40s' is not a sample type; use int8, uint8, int16, uint16, int24, int32, "
                    "uint32, int64, uint64, float32, float64, complex64 or complex128",
                    name);
}

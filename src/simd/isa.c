#include "simd/isa.h"

#include <stdio.h>
#include <string.h>

#define NAME_OF(isa, unused) #isa,

const char *sgm_isa_name(int isa)
{
    static const char *const names[SGM_ISA_COUNT] = {SGM_FOR_EACH_ISA(NAME_OF, )};
    return names[isa];
}

#if defined(__x86_64__)

#include <cpuid.h>

bool sgm_isa_works(int isa)
{
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    const bool works[SGM_ISA_COUNT] = {avx2 && avx512, avx2, true};
    return works[isa];
}

void sgm_processor_name(char *name, size_t size)
{
    /* Three leaves of CPUID hold the name, 16 characters each. */
    unsigned words[13] = {0};
    for (size_t leaf = 0; leaf < 3; leaf++) {
        unsigned *part = &words[4 * leaf];
        __get_cpuid(0x80000002 + (unsigned)leaf, &part[0], &part[1], &part[2], &part[3]);
    }
    const char *text = (const char *)words;
    text += strspn(text, " ");
    int length = (int)strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    snprintf(name, size, "%.*s", length, text);
}

#else

bool sgm_isa_works(int isa)
{
    return isa == 0;
}

void sgm_processor_name(char *name, size_t size)
{
    snprintf(name, size, "64-bit Arm");
}

#endif

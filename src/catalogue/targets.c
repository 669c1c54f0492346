#include "catalogue/targets.h"

#include "backends/webgpu/spirv.h"
#include "base/error.h"
#include "base/sizes.h"

#include <string.h>

extern const char sgm_cuda_prelude_kernel[], sgm_opencl_prelude_kernel[],
    sgm_metal_prelude_kernel[], sgm_slang_prelude_kernel[];

static const char in_cuda[] =
    " * Slots are its parameters. Give the shared memory as the launch's dynamic amount; past 48 "
    "KiB,\n"
    " * first raise the function's MaxDynamicSharedMemorySize. Compile it without fast maths.\n";

static const char in_hip[] = " * Slots are its parameters. Give the shared memory as the launch's "
                             "dynamic amount. Compile it\n"
                             " * without fast maths.\n";

static const char in_opencl[] =
    " * Slots are its arguments, the struct by value. The global size is the groups times the "
    "threads.\n"
    " * It declares its local memory itself. Compile it without -cl-fast-relaxed-math.\n";

static const char in_metal[] =
    " * Slots are buffer indices; setBytes suits the struct. Use dispatchThreadgroups. It declares "
    "its\n"
    " * threadgroup memory itself. Turn off fast maths, which Metal has on unless told.\n";

static const char in_glsl[] = " * Slots are bindings of set 0: storage buffers, and a uniform "
                              "buffer for the struct, which the\n"
                              " * number of groups follows. Dispatch any grid of x by y groups "
                              "that has at least that many.\n";

static const char in_slang[] = " * Slots are bindings of group 0: storage buffers, and a uniform "
                               "buffer for the struct, which\n"
                               " * the number of groups follows. Dispatch them along x, or if "
                               "there are more, in rows of 65,535.\n";

static const sgm_target targets[] = {
    {"cuda", "CUDA C++", "", sgm_cuda_prelude_kernel, in_cuda, 64 * SGM_KIB, .has_float64 = true,
     .passes_constants = true},
    {"hip", "HIP C++", "#ifndef __HIPCC_RTC__\n#include <hip/hip_runtime.h>\n#endif\n\n",
     sgm_cuda_prelude_kernel, in_hip, 64 * SGM_KIB, .has_float64 = true, .passes_constants = true},
    {"opencl", "OpenCL C 1.2", "", sgm_opencl_prelude_kernel, in_opencl, 32 * SGM_KIB,
     .has_float64 = true},
    {"metal", "Metal Shading Language 2", "#include <metal_stdlib>\n\n", sgm_metal_prelude_kernel,
     in_metal, 32 * SGM_KIB, .has_float64 = false},
    {"glsl", "GLSL 4.50 for Vulkan", "", sgm_glsl_prelude_kernel, in_glsl, 32 * SGM_KIB,
     .has_float64 = true, .is_shader = true},
    {"spirv", "GLSL 4.50 for Vulkan", "", sgm_glsl_prelude_kernel, in_glsl, 32 * SGM_KIB,
     .has_float64 = true, .is_shader = true, .is_spirv = true},
    {"slang", "Slang for WGSL", "", sgm_slang_prelude_kernel, in_slang, 16 * SGM_KIB,
     .has_float64 = false, .is_shader = true},
};

sgm_status sgm_target_find(const char *name, const sgm_target **target)
{
    for (int i = 0; i < SGM_COUNT_OF(targets); i++) {
        if (strcmp(name, targets[i].name) == 0) {
            *target = &targets[i];
            return SGM_OK;
        }
    }
    return sgm_fail(SGM_ERROR_SYNTAX,
                    "'%.40s' is not a target; use cuda, hip, opencl, metal, glsl, spirv or slang",
                    name);
}

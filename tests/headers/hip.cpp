/* Compiles only if our declarations agree with HIP's headers. */
#include "backends/cuda/api.h"
#include "same_call.hpp"

#define __HIP_PLATFORM_AMD__
/* Without the templates that overload some of the functions. */
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#define SHARED(field, cuda, symbol, parameters) CHECK_FUNCTION(int, #symbol, symbol, parameters)
#define OWN(result, field, symbol, parameters) CHECK_FUNCTION(result, #symbol, symbol, parameters)
#define SHARED_CONSTANT(name, cuda, cuda_value, constant, value) CHECK_CONSTANT(constant, value)

#define PROPERTIES(symbol, bytes, target_offset)                        \
    CHECK_FUNCTION(int, #symbol, hipGetDeviceProperties, (void *, int)) \
    CHECK_CONSTANT(sizeof(hipDeviceProp_t), bytes)                      \
    CHECK_CONSTANT(offsetof(hipDeviceProp_t, gcnArchName), target_offset)

SGM_CUDA_HIP_DRIVER(SHARED)
SGM_CUDA_HIP_COMPILER(SHARED)
SGM_HIP_DRIVER(OWN)
SGM_CUDA_HIP_CONSTANTS(SHARED_CONSTANT)
SGM_HIP_CONSTANTS(CHECK_CONSTANT)
CHECK_CONSTANT(hipSuccess, 0)
CHECK_CONSTANT(HIPRTC_SUCCESS, 0)
CHECK_CONSTANT(HIP_VERSION / 100000, HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR)

#if HIP_VERSION_MAJOR >= 6
SGM_HIP_6_PROPERTIES(PROPERTIES)
#else
SGM_HIP_5_PROPERTIES(PROPERTIES)
#endif

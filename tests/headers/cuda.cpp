/* Compiles only if our declarations agree with CUDA's headers. */
#include "backends/cuda/api.h"
#include "same_call.hpp"

#include <cuda.h>
#include <nvrtc.h>

#define SHARED(field, symbol, hip, parameters) CHECK_FUNCTION(int, #symbol, symbol, parameters)
#define OWN(result, field, symbol, parameters) CHECK_FUNCTION(result, #symbol, symbol, parameters)
#define SHARED_CONSTANT(name, constant, value, hip, hip_value) CHECK_CONSTANT(constant, value)

SGM_CUDA_HIP_DRIVER(SHARED)
SGM_CUDA_HIP_COMPILER(SHARED)
SGM_CUDA_DRIVER(OWN)
SGM_CUDA_COMPILER(OWN)
SGM_CUDA_HIP_CONSTANTS(SHARED_CONSTANT)
SGM_CUDA_CONSTANTS(CHECK_CONSTANT)
CHECK_CONSTANT(CUDA_SUCCESS, 0)
CHECK_CONSTANT(NVRTC_SUCCESS, 0)

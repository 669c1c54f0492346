/* Compiles only if our declarations agree with OpenCL's headers. CONSTANTS(X) names our constants
 * without their SGM_. */
#include "backends/opencl/api.h"
#include "same_call.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define FUNCTION(result, symbol, parameters) CHECK_FUNCTION(result, #symbol, symbol, parameters)
#define CONSTANT(name) static_assert(name == SGM_##name, #name " differs");

SGM_OPENCL(FUNCTION)
CONSTANTS(CONSTANT)
CHECK_CONSTANT(CL_SUCCESS, 0)

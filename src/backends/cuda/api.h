/* The functions and constants of CUDA and HIP that are used, declared here so that building needs
 * no SDK. Handles are opaque pointers, and a result of 0 is success. tests/headers compares all of
 * this with the makers' own headers. */
#ifndef SGM_CUDA_API_H
#define SGM_CUDA_API_H

#include "sigmill/status.h"

/* X(field, CUDA's symbol, HIP's symbol, parameters) */
#define SGM_CUDA_HIP_DRIVER(X)                                                                  \
    X(init, cuInit, hipInit, (unsigned flags))                                                  \
    X(version, cuDriverGetVersion, hipRuntimeGetVersion, (int *version))                        \
    X(device_count, cuDeviceGetCount, hipGetDeviceCount, (int *count))                          \
    X(device_get, cuDeviceGet, hipDeviceGet, (int *device, int index))                          \
    X(device_name, cuDeviceGetName, hipDeviceGetName, (char *name, int size, int device))       \
    X(device_attribute, cuDeviceGetAttribute, hipDeviceGetAttribute,                            \
      (int *value, int attribute, int device))                                                  \
    X(device_memory, cuDeviceTotalMem_v2, hipDeviceTotalMem, (size_t * bytes, int device))      \
    X(allocate, cuMemAlloc_v2, hipMalloc, (void **pointer, size_t bytes))                       \
    X(release, cuMemFree_v2, hipFree, (void *pointer))                                          \
    X(pointer_attribute, cuPointerGetAttribute, hipPointerGetAttribute,                         \
      (void *value, int attribute, void *pointer))                                              \
    X(pin, cuMemHostAlloc, hipHostMalloc, (void **pointer, size_t bytes, unsigned flags))       \
    X(unpin, cuMemFreeHost, hipHostFree, (void *pointer))                                       \
    X(upload, cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync,                                         \
      (void *to, const void *from, size_t bytes, void *stream))                                 \
    X(download, cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync,                                       \
      (void *to, void *from, size_t bytes, void *stream))                                       \
    X(copy, cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync,                                           \
      (void *to, void *from, size_t bytes, void *stream))                                       \
    X(stream_create, cuStreamCreate, hipStreamCreateWithFlags, (void **stream, unsigned flags)) \
    X(stream_destroy, cuStreamDestroy_v2, hipStreamDestroy, (void *stream))                     \
    X(stream_wait, cuStreamSynchronize, hipStreamSynchronize, (void *stream))                   \
    X(device_wait, cuCtxSynchronize, hipDeviceSynchronize, (void))                              \
    X(module_load, cuModuleLoadData, hipModuleLoadData, (void **module, const void *image))     \
    X(module_unload, cuModuleUnload, hipModuleUnload, (void *module))                           \
    X(module_function, cuModuleGetFunction, hipModuleGetFunction,                               \
      (void **function, void *module, const char *name))                                        \
    X(launch, cuLaunchKernel, hipModuleLaunchKernel,                                            \
      (void *function, unsigned groups_x, unsigned groups_y, unsigned groups_z,                 \
       unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,       \
       void *stream, void **arguments, void **extra))

#define SGM_CUDA_HIP_COMPILER(X)                                                                \
    X(create, nvrtcCreateProgram, hiprtcCreateProgram,                                          \
      (void **program, const char *source, const char *name, int header_count,                  \
       const char *const *headers, const char *const *header_names))                            \
    X(destroy, nvrtcDestroyProgram, hiprtcDestroyProgram, (void **program))                     \
    X(compile, nvrtcCompileProgram, hiprtcCompileProgram,                                       \
      (void *program, int count, const char *const *options))                                   \
    X(log_size, nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, (void *program, size_t *size)) \
    X(log, nvrtcGetProgramLog, hiprtcGetProgramLog, (void *program, char *log))                 \
    X(code_size, nvrtcGetCUBINSize, hiprtcGetCodeSize, (void *program, size_t *size))           \
    X(code, nvrtcGetCUBIN, hiprtcGetCode, (void *program, char *code))

/* What only one of them has: X(result, field, symbol, parameters) */
#define SGM_CUDA_DRIVER(X)                                                         \
    X(int, error_string, cuGetErrorString, (int result, const char **text))        \
    X(int, context_retain, cuDevicePrimaryCtxRetain, (void **context, int device)) \
    X(int, context_release, cuDevicePrimaryCtxRelease_v2, (int device))            \
    X(int, context_push, cuCtxPushCurrent_v2, (void *context))                     \
    X(int, context_pop, cuCtxPopCurrent_v2, (void **context))                      \
    X(int, function_attribute, cuFuncSetAttribute, (void *function, int attribute, int value))

#define SGM_CUDA_COMPILER(X)                                              \
    X(int, version, nvrtcVersion, (int *major, int *minor))               \
    X(int, target_count, nvrtcGetNumSupportedArchs, (int *count))         \
    X(int, targets, nvrtcGetSupportedArchs, (int *targets))               \
    X(int, assembly_size, nvrtcGetPTXSize, (void *program, size_t *size)) \
    X(int, assembly, nvrtcGetPTX, (void *program, char *assembly))

#define SGM_HIP_DRIVER(X)                                          \
    X(const char *, error_string, hipGetErrorString, (int result)) \
    X(int, take_error, hipGetLastError, (void))                    \
    X(int, get_device, hipGetDevice, (int *device))                \
    X(int, set_device, hipSetDevice, (int device))

/* Only a device's properties name its instruction set. HIP 6 laid them out anew, under another
 * symbol, and HIP 7 keeps that. X(symbol, bytes of hipDeviceProp_t, offset of gcnArchName) */
#define SGM_HIP_5_PROPERTIES(X) X(hipGetDeviceProperties, 792, 396)
#define SGM_HIP_6_PROPERTIES(X) X(hipGetDevicePropertiesR0600, 1472, 1160)
typedef int (*sgm_hip_get_properties)(void *properties, int device);

/* X(name, CUDA's constant, its value, HIP's constant, its value) */
#define SGM_CUDA_HIP_CONSTANTS(X)                                              \
    X(OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY, 2, hipErrorOutOfMemory, 2)      \
    X(STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING, 1, hipStreamNonBlocking, 1) \
    X(GROUP_THREADS, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1,             \
      hipDeviceAttributeMaxThreadsPerBlock, 56)                                \
    X(MULTIPROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16,           \
      hipDeviceAttributeMultiprocessorCount, 63)                               \
    X(SHARED_BYTES, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97, \
      hipDeviceAttributeMaxSharedMemoryPerBlock, 74)                           \
    X(POINTER_DEVICE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9,                  \
      HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)

/* X(constant, value), which becomes the constant's name after SGM_ */
#define SGM_CUDA_CONSTANTS(X)                           \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)

#define SGM_HIP_CONSTANTS(X) X(hipErrorNoDevice, 100) X(hipErrorInvalidDevice, 101)

#define SGM_CUDA_HIP_INDEX(name, ...) SGM_CUDA_##name,
#define SGM_CUDA_HIP_FIELD(field, cuda, hip, parameters) int(*field) parameters;
#define SGM_CUDA_FIELD(result, field, symbol, parameters) result(*field) parameters;
#define SGM_CUDA_ENUMERATOR(constant, value) SGM_##constant = (value),

/* Places in a maker's table of constants. */
enum {
    SGM_CUDA_HIP_CONSTANTS(SGM_CUDA_HIP_INDEX) SGM_CUDA_CONSTANT_COUNT
};

enum {
    SGM_CUDA_CONSTANTS(SGM_CUDA_ENUMERATOR) SGM_HIP_CONSTANTS(SGM_CUDA_ENUMERATOR)
};

typedef struct sgm_cuda_driver {
    SGM_CUDA_HIP_DRIVER(SGM_CUDA_HIP_FIELD)
} sgm_cuda_driver;

typedef struct sgm_cuda_compiler {
    SGM_CUDA_HIP_COMPILER(SGM_CUDA_HIP_FIELD)
} sgm_cuda_compiler;

#endif

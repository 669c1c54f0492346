/* The functions of the CUDA driver and of NVRTC that are used, declared here so that building
 * needs no SDK. Handles are opaque pointers, and a result of 0 is success. */
#ifndef SGM_CUDA_API_H
#define SGM_CUDA_API_H

#include "sigmill/status.h"

/* X(field, symbol, parameters) */
#define SGM_CUDA_DRIVER(X)                                                                     \
    X(init, cuInit, (unsigned flags))                                                          \
    X(version, cuDriverGetVersion, (int *version))                                             \
    X(error_string, cuGetErrorString, (int result, const char **text))                         \
    X(device_count, cuDeviceGetCount, (int *count))                                            \
    X(device_get, cuDeviceGet, (int *device, int index))                                       \
    X(device_name, cuDeviceGetName, (char *name, int size, int device))                        \
    X(device_attribute, cuDeviceGetAttribute, (int *value, int attribute, int device))         \
    X(device_memory, cuDeviceTotalMem_v2, (size_t * bytes, int device))                        \
    X(context_retain, cuDevicePrimaryCtxRetain, (void **context, int device))                  \
    X(context_release, cuDevicePrimaryCtxRelease_v2, (int device))                             \
    X(context_push, cuCtxPushCurrent_v2, (void *context))                                      \
    X(context_pop, cuCtxPopCurrent_v2, (void **context))                                       \
    X(allocate, cuMemAlloc_v2, (void **pointer, size_t bytes))                                 \
    X(release, cuMemFree_v2, (void *pointer))                                                  \
    X(pointer_attribute, cuPointerGetAttribute, (void *value, int attribute, void *pointer))   \
    X(pin, cuMemHostAlloc, (void **pointer, size_t bytes, unsigned flags))                     \
    X(unpin, cuMemFreeHost, (void *pointer))                                                   \
    X(upload, cuMemcpyHtoDAsync_v2, (void *to, const void *from, size_t bytes, void *stream))  \
    X(download, cuMemcpyDtoHAsync_v2, (void *to, void *from, size_t bytes, void *stream))      \
    X(copy, cuMemcpyDtoDAsync_v2, (void *to, void *from, size_t bytes, void *stream))          \
    X(stream_create, cuStreamCreate, (void **stream, unsigned flags))                          \
    X(stream_destroy, cuStreamDestroy_v2, (void *stream))                                      \
    X(stream_wait, cuStreamSynchronize, (void *stream))                                        \
    X(module_load, cuModuleLoadData, (void **module, const void *image))                       \
    X(module_unload, cuModuleUnload, (void *module))                                           \
    X(module_function, cuModuleGetFunction, (void **function, void *module, const char *name)) \
    X(function_attribute, cuFuncSetAttribute, (void *function, int attribute, int value))      \
    X(launch, cuLaunchKernel,                                                                  \
      (void *function, unsigned groups_x, unsigned groups_y, unsigned groups_z,                \
       unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,      \
       void *stream, void **arguments, void **extra))

#define SGM_CUDA_COMPILER(X)                                                                \
    X(version, nvrtcVersion, (int *major, int *minor))                                      \
    X(target_count, nvrtcGetNumSupportedArchs, (int *count))                                \
    X(targets, nvrtcGetSupportedArchs, (int *targets))                                      \
    X(create, nvrtcCreateProgram,                                                           \
      (void **program, const char *source, const char *name, int header_count,              \
       const char *const *headers, const char *const *header_names))                        \
    X(destroy, nvrtcDestroyProgram, (void **program))                                       \
    X(compile, nvrtcCompileProgram, (void *program, int count, const char *const *options)) \
    X(log_size, nvrtcGetProgramLogSize, (void *program, size_t *size))                      \
    X(log, nvrtcGetProgramLog, (void *program, char *log))                                  \
    X(code_size, nvrtcGetCUBINSize, (void *program, size_t *size))                          \
    X(code, nvrtcGetCUBIN, (void *program, char *code))                                     \
    X(assembly_size, nvrtcGetPTXSize, (void *program, size_t *size))                        \
    X(assembly, nvrtcGetPTX, (void *program, char *assembly))

enum {
    SGM_CUDA_OUT_OF_MEMORY = 2,
    SGM_CUDA_STREAM_NON_BLOCKING = 1,
    SGM_CUDA_DEVICE_GROUP_THREADS = 1,
    SGM_CUDA_DEVICE_MULTIPROCESSORS = 16,
    SGM_CUDA_DEVICE_MAJOR = 75,
    SGM_CUDA_DEVICE_MINOR = 76,
    SGM_CUDA_DEVICE_SHARED_BYTES = 97,
    SGM_CUDA_FUNCTION_SHARED_BYTES = 8,
    SGM_CUDA_POINTER_DEVICE = 9,
};

#define SGM_CUDA_FIELD(field, symbol, parameters) int(*field) parameters;

typedef struct sgm_cuda_driver {
    SGM_CUDA_DRIVER(SGM_CUDA_FIELD)
} sgm_cuda_driver;

typedef struct sgm_cuda_compiler {
    SGM_CUDA_COMPILER(SGM_CUDA_FIELD)
} sgm_cuda_compiler;

#endif

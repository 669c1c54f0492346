/* The functions and constants of OpenCL 1.2 that are used, declared here so that building needs
 * no SDK. Handles are opaque pointers, and a result of 0 is success. */
#ifndef SGM_OPENCL_API_H
#define SGM_OPENCL_API_H

#include "sigmill/status.h"

/* X(result, symbol, parameters) */
#define SGM_OPENCL(X)                                                                              \
    X(int32_t, clGetPlatformIDs, (uint32_t room, void **platforms, uint32_t *count))               \
    X(int32_t, clGetDeviceIDs,                                                                     \
      (void *platform, uint64_t type, uint32_t room, void **devices, uint32_t *count))             \
    X(int32_t, clGetDeviceInfo,                                                                    \
      (void *device, uint32_t what, size_t room, void *value, size_t *size))                       \
    X(void *, clCreateContext,                                                                     \
      (const intptr_t *properties, uint32_t count, void *const *devices, void *notify, void *user, \
       int32_t *result))                                                                           \
    X(int32_t, clReleaseContext, (void *context))                                                  \
    X(void *, clCreateCommandQueue,                                                                \
      (void *context, void *device, uint64_t properties, int32_t *result))                         \
    X(int32_t, clReleaseCommandQueue, (void *queue))                                               \
    X(int32_t, clFlush, (void *queue))                                                             \
    X(int32_t, clFinish, (void *queue))                                                            \
    X(void *, clCreateBuffer,                                                                      \
      (void *context, uint64_t flags, size_t size, void *host, int32_t *result))                   \
    X(void *, clCreateSubBuffer,                                                                   \
      (void *buffer, uint64_t flags, uint32_t kind, const void *region, int32_t *result))          \
    X(int32_t, clReleaseMemObject, (void *buffer))                                                 \
    X(void *, clEnqueueMapBuffer,                                                                  \
      (void *queue, void *buffer, uint32_t blocking, uint64_t flags, size_t offset, size_t size,   \
       uint32_t wait_count, void *const *waits, void **event, int32_t *result))                    \
    X(int32_t, clEnqueueUnmapMemObject,                                                            \
      (void *queue, void *buffer, void *mapped, uint32_t wait_count, void *const *waits,           \
       void **event))                                                                              \
    X(int32_t, clEnqueueWriteBuffer,                                                               \
      (void *queue, void *buffer, uint32_t blocking, size_t offset, size_t size, const void *from, \
       uint32_t wait_count, void *const *waits, void **event))                                     \
    X(int32_t, clEnqueueReadBuffer,                                                                \
      (void *queue, void *buffer, uint32_t blocking, size_t offset, size_t size, void *to,         \
       uint32_t wait_count, void *const *waits, void **event))                                     \
    X(int32_t, clEnqueueCopyBuffer,                                                                \
      (void *queue, void *from, void *to, size_t from_offset, size_t to_offset, size_t size,       \
       uint32_t wait_count, void *const *waits, void **event))                                     \
    X(void *, clCreateProgramWithSource,                                                           \
      (void *context, uint32_t count, const char **sources, const size_t *sizes, int32_t *result)) \
    X(void *, clCreateProgramWithBinary,                                                           \
      (void *context, uint32_t count, void *const *devices, const size_t *sizes,                   \
       const unsigned char **binaries, int32_t *binary_results, int32_t *result))                  \
    X(int32_t, clBuildProgram,                                                                     \
      (void *program, uint32_t count, void *const *devices, const char *options, void *notify,     \
       void *user))                                                                                \
    X(int32_t, clGetProgramInfo,                                                                   \
      (void *program, uint32_t what, size_t room, void *value, size_t *size))                      \
    X(int32_t, clGetProgramBuildInfo,                                                              \
      (void *program, void *device, uint32_t what, size_t room, void *value, size_t *size))        \
    X(int32_t, clReleaseProgram, (void *program))                                                  \
    X(void *, clCreateKernel, (void *program, const char *name, int32_t *result))                  \
    X(int32_t, clReleaseKernel, (void *kernel))                                                    \
    X(int32_t, clSetKernelArg, (void *kernel, uint32_t index, size_t size, const void *value))     \
    X(int32_t, clEnqueueNDRangeKernel,                                                             \
      (void *queue, void *kernel, uint32_t axes, const size_t *offset, const size_t *threads,      \
       const size_t *group_threads, uint32_t wait_count, void *const *waits, void **event))

/* Each is OpenCL's constant of the same name without SGM_. */
enum {
    SGM_CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
    SGM_CL_OUT_OF_HOST_MEMORY = -6,
    SGM_CL_DEVICE_TYPE_CPU = 1 << 1,
    SGM_CL_DEVICE_TYPE_GPU = 1 << 2,
    SGM_CL_DEVICE_TYPE_ACCELERATOR = 1 << 3,
    SGM_CL_DEVICE_TYPE = 0x1000,
    SGM_CL_DEVICE_MAX_COMPUTE_UNITS = 0x1002,
    SGM_CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004,
    SGM_CL_DEVICE_MAX_WORK_ITEM_SIZES = 0x1005,
    SGM_CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010,
    SGM_CL_DEVICE_GLOBAL_MEM_SIZE = 0x101f,
    SGM_CL_DEVICE_LOCAL_MEM_SIZE = 0x1023,
    SGM_CL_DEVICE_AVAILABLE = 0x1027,
    SGM_CL_DEVICE_COMPILER_AVAILABLE = 0x1028,
    SGM_CL_DEVICE_NAME = 0x102b,
    SGM_CL_DRIVER_VERSION = 0x102d,
    SGM_CL_DEVICE_VERSION = 0x102f,
    SGM_CL_DEVICE_PLATFORM = 0x1031,
    SGM_CL_DEVICE_DOUBLE_FP_CONFIG = 0x1032,
    SGM_CL_DEVICE_HOST_UNIFIED_MEMORY = 0x1035,
    SGM_CL_CONTEXT_PLATFORM = 0x1084,
    SGM_CL_MEM_READ_WRITE = 1 << 0,
    SGM_CL_MEM_ALLOC_HOST_PTR = 1 << 4,
    SGM_CL_MAP_READ = 1 << 0,
    SGM_CL_MAP_WRITE = 1 << 1,
    SGM_CL_BUFFER_CREATE_TYPE_REGION = 0x1220,
    SGM_CL_PROGRAM_BINARY_SIZES = 0x1165,
    SGM_CL_PROGRAM_BINARIES = 0x1166,
    SGM_CL_PROGRAM_BUILD_LOG = 0x1183,
};

#define SGM_OPENCL_FIELD(result, symbol, parameters) result(*symbol) parameters;

typedef struct sgm_opencl_api {
    SGM_OPENCL(SGM_OPENCL_FIELD)
} sgm_opencl_api;

#endif

/* The part of wgpu-native's interface that we use, so that building needs no SDK. Fields have the
 * names of webgpu.h and wgpu.h, which tests/headers/webgpu.cpp compares all this with. */
#ifndef SGM_WEBGPU_API_H
#define SGM_WEBGPU_API_H

#include <stddef.h>
#include <stdint.h>

/* The structs change from one major version to the next. */
#define SGM_WGPU_MAJOR_VERSION 27

/* X(our name after SGM_WGPU_, the headers' name, value) */
#define SGM_WGPU_CONSTANTS(X)                               \
    X(SPIRV_SOURCE, WGPUSType_ShaderSourceSPIRV, 1)         \
    X(INSTANCE_EXTRAS, WGPUSType_InstanceExtras, 0x30006)   \
    X(PRIMARY_BACKENDS, WGPUInstanceBackend_Primary, 0x2d)  \
    X(DISCARD_LABELS, WGPUInstanceFlag_DiscardHalLabels, 4) \
    X(DISCRETE_GPU, WGPUAdapterType_DiscreteGPU, 1)         \
    X(INTEGRATED_GPU, WGPUAdapterType_IntegratedGPU, 2)     \
    X(CPU, WGPUAdapterType_CPU, 3)                          \
    X(D3D12, WGPUBackendType_D3D12, 4)                      \
    X(METAL, WGPUBackendType_Metal, 5)                      \
    X(VULKAN, WGPUBackendType_Vulkan, 6)                    \
    X(FLOAT64, WGPUNativeFeature_ShaderF64, 0x3001d)        \
    X(SPONTANEOUS, WGPUCallbackMode_AllowSpontaneous, 3)    \
    X(OUT_OF_MEMORY, WGPUErrorType_OutOfMemory, 3)          \
    X(MAPPED, WGPUMapAsyncStatus_Success, 1)                \
    X(MAP_READ, WGPUMapMode_Read, 1)                        \
    X(MAP_WRITE, WGPUMapMode_Write, 2)                      \
    X(USAGE_MAP_READ, WGPUBufferUsage_MapRead, 1)           \
    X(USAGE_MAP_WRITE, WGPUBufferUsage_MapWrite, 2)         \
    X(USAGE_COPY_FROM, WGPUBufferUsage_CopySrc, 4)          \
    X(USAGE_COPY_TO, WGPUBufferUsage_CopyDst, 8)            \
    X(USAGE_UNIFORM, WGPUBufferUsage_Uniform, 0x40)         \
    X(USAGE_STORAGE, WGPUBufferUsage_Storage, 0x80)         \
    X(COMPUTE_STAGE, WGPUShaderStage_Compute, 4)            \
    X(UNIFORM, WGPUBufferBindingType_Uniform, 2)            \
    X(STORAGE, WGPUBufferBindingType_Storage, 3)            \
    X(READ_ONLY_STORAGE, WGPUBufferBindingType_ReadOnlyStorage, 4)

#define SGM_WGPU_CONSTANT(name, theirs, value) SGM_WGPU_##name = value,

enum {
    SGM_WGPU_CONSTANTS(SGM_WGPU_CONSTANT)
};

/* Empty when zeroed, and not terminated. */
typedef struct wgpu_string {
    const char *data;
    size_t length;
} wgpu_string;

typedef struct wgpu_chain {
    const void *next;
    uint32_t sType;
} wgpu_chain;

typedef struct wgpu_instance_extras {
    wgpu_chain chain;
    uint64_t backends, flags;
    uint64_t unused[7];
} wgpu_instance_extras;

typedef struct wgpu_instance_descriptor {
    const void *nextInChain;
    uint64_t unused[3];
} wgpu_instance_descriptor;

typedef struct wgpu_adapter_info {
    void *nextInChain;
    wgpu_string vendor, architecture, device, description;
    uint32_t backendType, adapterType, vendorID, deviceID;
} wgpu_adapter_info;

typedef struct wgpu_limits {
    void *nextInChain;
    uint32_t counts[14];
    uint64_t maxUniformBufferBindingSize, maxStorageBufferBindingSize;
    uint32_t minUniformBufferOffsetAlignment, minStorageBufferOffsetAlignment, maxVertexBuffers;
    uint64_t maxBufferSize;
    uint32_t for_drawing[5];
    uint32_t maxComputeWorkgroupStorageSize, maxComputeInvocationsPerWorkgroup;
    uint32_t maxComputeWorkgroupSizeX, maxComputeWorkgroupSizeY, maxComputeWorkgroupSizeZ;
    uint32_t maxComputeWorkgroupsPerDimension;
} wgpu_limits;

typedef struct wgpu_on_device {
    const void *nextInChain;
    uint32_t mode;
    void (*callback)(uint32_t status, void *device, wgpu_string message, void *, void *);
    void *userdata1, *userdata2;
} wgpu_on_device;

typedef struct wgpu_on_lost {
    const void *nextInChain;
    uint32_t mode;
    void (*callback)(void *const *device, uint32_t reason, wgpu_string message, void *, void *);
    void *userdata1, *userdata2;
} wgpu_on_lost;

typedef struct wgpu_on_error {
    const void *nextInChain;
    void (*callback)(void *const *device, uint32_t type, wgpu_string message, void *, void *);
    void *userdata1, *userdata2;
} wgpu_on_error;

typedef struct wgpu_on_mapped {
    const void *nextInChain;
    uint32_t mode;
    void (*callback)(uint32_t status, wgpu_string message, void *, void *);
    void *userdata1, *userdata2;
} wgpu_on_mapped;

typedef struct wgpu_device_descriptor {
    const void *nextInChain;
    wgpu_string label;
    size_t requiredFeatureCount;
    const uint32_t *requiredFeatures;
    const wgpu_limits *requiredLimits;
    uint64_t unused[3];
    wgpu_on_lost deviceLostCallbackInfo;
    wgpu_on_error uncapturedErrorCallbackInfo;
} wgpu_device_descriptor;

typedef struct wgpu_buffer_descriptor {
    const void *nextInChain;
    wgpu_string label;
    uint64_t usage, size;
    uint32_t mappedAtCreation;
} wgpu_buffer_descriptor;

typedef struct wgpu_spirv_source {
    wgpu_chain chain;
    uint32_t codeSize; /* in words */
    const uint32_t *code;
} wgpu_spirv_source;

typedef struct wgpu_module_descriptor {
    const void *nextInChain;
    wgpu_string label;
} wgpu_module_descriptor;

typedef struct wgpu_buffer_layout {
    const void *nextInChain;
    uint32_t type, hasDynamicOffset;
    uint64_t minBindingSize;
} wgpu_buffer_layout;

typedef struct wgpu_layout_entry {
    const void *nextInChain;
    uint32_t binding;
    uint64_t visibility;
    wgpu_buffer_layout buffer;
    uint64_t unused[8];
} wgpu_layout_entry;

typedef struct wgpu_group_layout_descriptor {
    const void *nextInChain;
    wgpu_string label;
    size_t entryCount;
    const wgpu_layout_entry *entries;
} wgpu_group_layout_descriptor;

typedef struct wgpu_pipeline_layout_descriptor {
    const void *nextInChain;
    wgpu_string label;
    size_t bindGroupLayoutCount;
    void *const *bindGroupLayouts;
} wgpu_pipeline_layout_descriptor;

typedef struct wgpu_stage {
    const void *nextInChain;
    void *module;
    wgpu_string entryPoint;
    uint64_t unused[2];
} wgpu_stage;

typedef struct wgpu_pipeline_descriptor {
    const void *nextInChain;
    wgpu_string label;
    void *layout;
    wgpu_stage compute;
} wgpu_pipeline_descriptor;

typedef struct wgpu_group_entry {
    const void *nextInChain;
    uint32_t binding;
    void *buffer;
    uint64_t offset, size;
    uint64_t unused[2];
} wgpu_group_entry;

typedef struct wgpu_group_descriptor {
    const void *nextInChain;
    wgpu_string label;
    void *layout;
    size_t entryCount;
    const wgpu_group_entry *entries;
} wgpu_group_descriptor;

typedef struct wgpu_future {
    uint64_t id;
} wgpu_future;

/* Each is the function of that name after wgpu. */
#define SGM_WGPU(X)                                                                                \
    X(uint32_t, GetVersion, (void))                                                                \
    X(void *, CreateInstance, (const wgpu_instance_descriptor *))                                  \
    X(size_t, InstanceEnumerateAdapters, (void *instance, const void *options, void **adapters))   \
    X(uint32_t, AdapterGetInfo, (void *adapter, wgpu_adapter_info *))                              \
    X(void, AdapterInfoFreeMembers, (wgpu_adapter_info))                                           \
    X(uint32_t, AdapterGetLimits, (void *adapter, wgpu_limits *))                                  \
    X(uint32_t, AdapterHasFeature, (void *adapter, uint32_t feature))                              \
    X(wgpu_future, AdapterRequestDevice,                                                           \
      (void *adapter, const wgpu_device_descriptor *, wgpu_on_device))                             \
    X(void *, DeviceGetQueue, (void *device))                                                      \
    X(uint32_t, DevicePoll, (void *device, uint32_t wait, const uint64_t *submission))             \
    X(void, DeviceRelease, (void *device))                                                         \
    X(void *, DeviceCreateBuffer, (void *device, const wgpu_buffer_descriptor *))                  \
    X(wgpu_future, BufferMapAsync,                                                                 \
      (void *buffer, uint64_t mode, size_t offset, size_t size, wgpu_on_mapped))                   \
    X(void *, BufferGetMappedRange, (void *buffer, size_t offset, size_t size))                    \
    X(const void *, BufferGetConstMappedRange, (void *buffer, size_t offset, size_t size))         \
    X(void, BufferUnmap, (void *buffer))                                                           \
    X(void, BufferRelease, (void *buffer))                                                         \
    X(void *, DeviceCreateShaderModule, (void *device, const wgpu_module_descriptor *))            \
    X(void, ShaderModuleRelease, (void *module))                                                   \
    X(void *, DeviceCreateBindGroupLayout, (void *device, const wgpu_group_layout_descriptor *))   \
    X(void, BindGroupLayoutRelease, (void *layout))                                                \
    X(void *, DeviceCreatePipelineLayout, (void *device, const wgpu_pipeline_layout_descriptor *)) \
    X(void, PipelineLayoutRelease, (void *layout))                                                 \
    X(void *, DeviceCreateComputePipeline, (void *device, const wgpu_pipeline_descriptor *))       \
    X(void, ComputePipelineRelease, (void *pipeline))                                              \
    X(void *, DeviceCreateBindGroup, (void *device, const wgpu_group_descriptor *))                \
    X(void, BindGroupRelease, (void *group))                                                       \
    X(void *, DeviceCreateCommandEncoder, (void *device, const void *descriptor))                  \
    X(void, CommandEncoderCopyBufferToBuffer,                                                      \
      (void *encoder, void *from, uint64_t from_offset, void *to, uint64_t to_offset,              \
       uint64_t size))                                                                             \
    X(void *, CommandEncoderBeginComputePass, (void *encoder, const void *descriptor))             \
    X(void, ComputePassEncoderSetPipeline, (void *pass, void *pipeline))                           \
    X(void, ComputePassEncoderSetBindGroup,                                                        \
      (void *pass, uint32_t index, void *group, size_t offset_count, const uint32_t *offsets))     \
    X(void, ComputePassEncoderDispatchWorkgroups,                                                  \
      (void *pass, uint32_t x, uint32_t y, uint32_t z))                                            \
    X(void, ComputePassEncoderEnd, (void *pass))                                                   \
    X(void, ComputePassEncoderRelease, (void *pass))                                               \
    X(void *, CommandEncoderFinish, (void *encoder, const void *descriptor))                       \
    X(void, CommandEncoderRelease, (void *encoder))                                                \
    X(void, CommandBufferRelease, (void *commands))                                                \
    X(void, QueueWriteBuffer,                                                                      \
      (void *queue, void *buffer, uint64_t offset, const void *data, size_t size))                 \
    X(uint64_t, QueueSubmitForIndex, (void *queue, size_t count, void *const *commands))           \
    X(void, QueueRelease, (void *queue))

#define SGM_WGPU_FIELD(result, name, parameters) result(*name) parameters;

typedef struct sgm_wgpu_api {
    SGM_WGPU(SGM_WGPU_FIELD)
} sgm_wgpu_api;

#endif

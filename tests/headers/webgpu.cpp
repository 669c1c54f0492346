/* Compiles only if our declarations of wgpu-native and shaderc agree with their own headers. */
#include "backends/webgpu/api.h"
#include "backends/webgpu/shaderc.h"

#include <shaderc/shaderc.h>
#include <spirv-tools/libspirv.h>
#include <type_traits>
#include <wgpu.h>

/* Whether our type is passed and laid out as theirs is. A void pointer of ours stands for any. */
template <typename Ours, typename Theirs> constexpr bool agree();

template <typename R, typename... A, typename S, typename... B>
constexpr bool functions_agree(R (*)(A...), S (*)(B...))
{
    if constexpr (sizeof...(A) == sizeof...(B))
        return agree<R, S>() && (agree<A, B>() && ...);
    return false;
}

template <typename Ours> struct counterpart {
    using type = void;
};

template <typename Ours, typename Theirs> constexpr bool agree()
{
    using A = std::remove_cv_t<Ours>;
    using B = std::remove_cv_t<Theirs>;
    if constexpr (std::is_same_v<A, B>)
        return true;
    else if constexpr (std::is_pointer_v<A> && std::is_pointer_v<B>)
        return std::is_void_v<std::remove_pointer_t<A>> ||
               agree<std::remove_pointer_t<A>, std::remove_pointer_t<B>>();
    else if constexpr (std::is_function_v<A> && std::is_function_v<B>)
        return functions_agree(static_cast<A *>(nullptr), static_cast<B *>(nullptr));
    else if constexpr (std::is_class_v<A>)
        return std::is_same_v<typename counterpart<A>::type, B>;
    else if constexpr (std::is_integral_v<A> && std::is_enum_v<B>)
        return sizeof(A) == sizeof(B);
    return false;
}

#define STRUCT(ours, theirs)               \
    template <> struct counterpart<ours> { \
        using type = theirs;               \
    };                                     \
    static_assert(sizeof(ours) == sizeof(theirs) && alignof(ours) == alignof(theirs), #ours)

#define FIELD(ours, field)                                                                      \
    static_assert(offsetof(ours, field) == offsetof(counterpart<ours>::type, field) &&          \
                      agree<decltype(ours::field), decltype(counterpart<ours>::type::field)>(), \
                  #field)

STRUCT(wgpu_string, WGPUStringView);
FIELD(wgpu_string, data);
FIELD(wgpu_string, length);

STRUCT(wgpu_chain, WGPUChainedStruct);
FIELD(wgpu_chain, next);
FIELD(wgpu_chain, sType);

STRUCT(wgpu_instance_extras, WGPUInstanceExtras);
FIELD(wgpu_instance_extras, chain);
FIELD(wgpu_instance_extras, backends);
FIELD(wgpu_instance_extras, flags);

STRUCT(wgpu_instance_descriptor, WGPUInstanceDescriptor);
FIELD(wgpu_instance_descriptor, nextInChain);

STRUCT(wgpu_adapter_info, WGPUAdapterInfo);
FIELD(wgpu_adapter_info, nextInChain);
FIELD(wgpu_adapter_info, vendor);
FIELD(wgpu_adapter_info, architecture);
FIELD(wgpu_adapter_info, device);
FIELD(wgpu_adapter_info, description);
FIELD(wgpu_adapter_info, backendType);
FIELD(wgpu_adapter_info, adapterType);
FIELD(wgpu_adapter_info, vendorID);
FIELD(wgpu_adapter_info, deviceID);

STRUCT(wgpu_limits, WGPULimits);
FIELD(wgpu_limits, nextInChain);
FIELD(wgpu_limits, maxUniformBufferBindingSize);
FIELD(wgpu_limits, maxStorageBufferBindingSize);
FIELD(wgpu_limits, minUniformBufferOffsetAlignment);
FIELD(wgpu_limits, minStorageBufferOffsetAlignment);
FIELD(wgpu_limits, maxVertexBuffers);
FIELD(wgpu_limits, maxBufferSize);
FIELD(wgpu_limits, maxComputeWorkgroupStorageSize);
FIELD(wgpu_limits, maxComputeInvocationsPerWorkgroup);
FIELD(wgpu_limits, maxComputeWorkgroupSizeX);
FIELD(wgpu_limits, maxComputeWorkgroupSizeY);
FIELD(wgpu_limits, maxComputeWorkgroupSizeZ);
FIELD(wgpu_limits, maxComputeWorkgroupsPerDimension);

STRUCT(wgpu_on_device, WGPURequestDeviceCallbackInfo);
FIELD(wgpu_on_device, nextInChain);
FIELD(wgpu_on_device, mode);
FIELD(wgpu_on_device, callback);
FIELD(wgpu_on_device, userdata1);

STRUCT(wgpu_on_lost, WGPUDeviceLostCallbackInfo);
FIELD(wgpu_on_lost, nextInChain);
FIELD(wgpu_on_lost, mode);
FIELD(wgpu_on_lost, callback);
FIELD(wgpu_on_lost, userdata1);

STRUCT(wgpu_on_error, WGPUUncapturedErrorCallbackInfo);
FIELD(wgpu_on_error, nextInChain);
FIELD(wgpu_on_error, callback);
FIELD(wgpu_on_error, userdata1);

STRUCT(wgpu_on_mapped, WGPUBufferMapCallbackInfo);
FIELD(wgpu_on_mapped, nextInChain);
FIELD(wgpu_on_mapped, mode);
FIELD(wgpu_on_mapped, callback);
FIELD(wgpu_on_mapped, userdata1);

STRUCT(wgpu_device_descriptor, WGPUDeviceDescriptor);
FIELD(wgpu_device_descriptor, nextInChain);
FIELD(wgpu_device_descriptor, requiredFeatureCount);
FIELD(wgpu_device_descriptor, requiredFeatures);
FIELD(wgpu_device_descriptor, requiredLimits);
FIELD(wgpu_device_descriptor, deviceLostCallbackInfo);
FIELD(wgpu_device_descriptor, uncapturedErrorCallbackInfo);

STRUCT(wgpu_buffer_descriptor, WGPUBufferDescriptor);
FIELD(wgpu_buffer_descriptor, nextInChain);
FIELD(wgpu_buffer_descriptor, usage);
FIELD(wgpu_buffer_descriptor, size);
FIELD(wgpu_buffer_descriptor, mappedAtCreation);

STRUCT(wgpu_spirv_source, WGPUShaderSourceSPIRV);
FIELD(wgpu_spirv_source, chain);
FIELD(wgpu_spirv_source, codeSize);
FIELD(wgpu_spirv_source, code);

STRUCT(wgpu_module_descriptor, WGPUShaderModuleDescriptor);
FIELD(wgpu_module_descriptor, nextInChain);

STRUCT(wgpu_buffer_layout, WGPUBufferBindingLayout);
FIELD(wgpu_buffer_layout, nextInChain);
FIELD(wgpu_buffer_layout, type);
FIELD(wgpu_buffer_layout, hasDynamicOffset);
FIELD(wgpu_buffer_layout, minBindingSize);

STRUCT(wgpu_layout_entry, WGPUBindGroupLayoutEntry);
FIELD(wgpu_layout_entry, nextInChain);
FIELD(wgpu_layout_entry, binding);
FIELD(wgpu_layout_entry, visibility);
FIELD(wgpu_layout_entry, buffer);

STRUCT(wgpu_group_layout_descriptor, WGPUBindGroupLayoutDescriptor);
FIELD(wgpu_group_layout_descriptor, nextInChain);
FIELD(wgpu_group_layout_descriptor, entryCount);
FIELD(wgpu_group_layout_descriptor, entries);

STRUCT(wgpu_pipeline_layout_descriptor, WGPUPipelineLayoutDescriptor);
FIELD(wgpu_pipeline_layout_descriptor, nextInChain);
FIELD(wgpu_pipeline_layout_descriptor, bindGroupLayoutCount);
FIELD(wgpu_pipeline_layout_descriptor, bindGroupLayouts);

STRUCT(wgpu_stage, WGPUProgrammableStageDescriptor);
FIELD(wgpu_stage, nextInChain);
FIELD(wgpu_stage, module);
FIELD(wgpu_stage, entryPoint);

STRUCT(wgpu_pipeline_descriptor, WGPUComputePipelineDescriptor);
FIELD(wgpu_pipeline_descriptor, nextInChain);
FIELD(wgpu_pipeline_descriptor, layout);
FIELD(wgpu_pipeline_descriptor, compute);

STRUCT(wgpu_group_entry, WGPUBindGroupEntry);
FIELD(wgpu_group_entry, nextInChain);
FIELD(wgpu_group_entry, binding);
FIELD(wgpu_group_entry, buffer);
FIELD(wgpu_group_entry, offset);
FIELD(wgpu_group_entry, size);

STRUCT(wgpu_group_descriptor, WGPUBindGroupDescriptor);
FIELD(wgpu_group_descriptor, nextInChain);
FIELD(wgpu_group_descriptor, layout);
FIELD(wgpu_group_descriptor, entryCount);
FIELD(wgpu_group_descriptor, entries);

STRUCT(wgpu_future, WGPUFuture);
FIELD(wgpu_future, id);

#define CONSTANT(ours, theirs, value) static_assert(uint64_t{SGM_WGPU_##ours} == theirs, #theirs);
SGM_WGPU_CONSTANTS(CONSTANT)

#define WGPU_FUNCTION(result, name, parameters) \
    static_assert(agree<result parameters, decltype(wgpu##name)>(), #name);
SGM_WGPU(WGPU_FUNCTION)

#define SHADERC_FUNCTION(result, name, parameters) \
    static_assert(agree<result parameters, decltype(shaderc_##name)>(), #name);
SGM_SHADERC(SHADERC_FUNCTION)

static_assert(int{SGM_SHADERC_SUCCESS} == shaderc_compilation_status_success);
static_assert(int{SGM_SHADERC_COMPUTE_SHADER} == shaderc_compute_shader);
static_assert(int{SGM_SHADERC_OPTIMIZE_FOR_SPEED} == shaderc_optimization_level_performance);

STRUCT(spirv_words, spv_binary_t);
FIELD(spirv_words, code);
FIELD(spirv_words, wordCount);

#define TOOLS_FUNCTION(result, name, parameters) \
    static_assert(agree<result parameters, decltype(spv##name)>(), #name);
SGM_SPIRV_TOOLS(TOOLS_FUNCTION)

static_assert(int{SGM_SPIRV_VULKAN_1_0} == SPV_ENV_VULKAN_1_0);

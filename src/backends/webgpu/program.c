/* WebGPU: compiling and launching kernels. */
#include "backends/webgpu/module.h"
#include "backends/webgpu/spirv.h"
#include "backends/webgpu/webgpu.h"
#include "base/memory.h"

#include <string.h>

/* GLSL pads a struct in a uniform block to this, and the number of groups comes after it. */
#define ARGS_ALIGNMENT 16

typedef struct pipeline {
    sgm_slot_use uses[SGM_MAX_SLOTS];
    void *layout, *handle;
} pipeline;

/* WebGPU refuses a buffer that one launch binds both as read-only and as writable, even in separate
 * ranges. Such a launch takes a second pipeline, made on demand, whose arrays are all writable. */
typedef struct webgpu_program {
    pipeline usual, writable;
    sgm_blob code; /* of the second */
} webgpu_program;

static void release_pipeline(pipeline *line)
{
    if (line->handle)
        sgm_wgpu.ComputePipelineRelease(line->handle);
    if (line->layout)
        sgm_wgpu.BindGroupLayoutRelease(line->layout);
    *line = (pipeline){0};
}

static void *new_layout(const sgm_webgpu_device *own, const sgm_slot_use *uses)
{
    static const uint32_t types[] = {
        [SGM_SLOT_READ] = SGM_WGPU_READ_ONLY_STORAGE,
        [SGM_SLOT_WRITTEN] = SGM_WGPU_STORAGE,
        [SGM_SLOT_ARGS] = SGM_WGPU_UNIFORM,
    };
    wgpu_layout_entry entries[SGM_MAX_SLOTS];
    wgpu_group_layout_descriptor descriptor = {.entries = entries};
    for (uint32_t slot = 0; slot < SGM_MAX_SLOTS; slot++)
        if (uses[slot] != SGM_SLOT_UNUSED)
            entries[descriptor.entryCount++] = (wgpu_layout_entry){
                .binding = slot,
                .visibility = SGM_WGPU_COMPUTE_STAGE,
                .buffer.type = types[uses[slot]],
            };
    return sgm_wgpu.DeviceCreateBindGroupLayout(own->device, &descriptor);
}

static sgm_status link_module(sgm_webgpu_device *own, void *module, pipeline *line)
{
    line->layout = new_layout(own, line->uses);
    const wgpu_pipeline_layout_descriptor layouts = {
        .bindGroupLayoutCount = 1,
        .bindGroupLayouts = &line->layout,
    };
    const wgpu_pipeline_descriptor descriptor = {
        .layout = sgm_wgpu.DeviceCreatePipelineLayout(own->device, &layouts),
        .compute = {.module = module, .entryPoint = {"main", strlen("main")}},
    };
    line->handle = sgm_wgpu.DeviceCreateComputePipeline(own->device, &descriptor);
    sgm_wgpu.PipelineLayoutRelease(descriptor.layout);
    return sgm_webgpu_check(own, "compiling it for the device");
}

static sgm_status make_pipeline(sgm_webgpu_device *own, const sgm_blob *code, pipeline *line)
{
    SGM_TRY(sgm_spirv_slots(code, line->uses));
    const wgpu_spirv_source source = {
        .chain.sType = SGM_WGPU_SPIRV_SOURCE,
        .codeSize = (uint32_t)(code->size / 4),
        .code = code->data,
    };
    void *module = sgm_wgpu.DeviceCreateShaderModule(
        own->device, &(wgpu_module_descriptor){.nextInChain = &source});
    sgm_status status = sgm_webgpu_check(own, "compiling its SPIR-V");
    if (status == SGM_OK)
        status = link_module(own, module, line);
    sgm_wgpu.ShaderModuleRelease(module);
    if (status != SGM_OK)
        release_pipeline(line);
    return status;
}

sgm_status sgm_webgpu_load(sgm_device *device, const sgm_kernel *kernel, const sgm_blob *binary,
                           void **program)
{
    (void)kernel;
    webgpu_program *made = sgm_allocate(1, sizeof *made + binary->size);
    if (!made)
        return SGM_ERROR_MEMORY;
    sgm_webgpu_device *own = sgm_webgpu_lock(device);
    const sgm_status status = sgm_webgpu_unlock(own, make_pipeline(own, binary, &made->usual));
    if (status != SGM_OK) {
        free(made);
        return status;
    }
    made->code = (sgm_blob){memcpy(made + 1, binary->data, binary->size), binary->size};
    sgm_spirv_make_writable(&made->code);
    *program = made;
    return SGM_OK;
}

sgm_status sgm_webgpu_build(sgm_device *device, const sgm_kernel *kernel, const char *source,
                            void **program, sgm_blob *binary)
{
    SGM_TRY(sgm_spirv_compile(source, kernel->name, binary));
    return sgm_webgpu_load(device, kernel, binary, program);
}

void sgm_webgpu_unload(sgm_device *device, void *program)
{
    webgpu_program *made = program;
    sgm_webgpu_device *own = sgm_webgpu_lock(device);
    release_pipeline(&made->usual);
    release_pipeline(&made->writable);
    sgm_webgpu_unlock(own, SGM_OK);
    free(made);
}

static bool writes_a_buffer_it_reads(const pipeline *line, const sgm_launch *launch)
{
    for (int read = 0; read < SGM_MAX_BINDINGS; read++)
        for (int written = 0; written < SGM_MAX_BINDINGS; written++)
            if (line->uses[read] == SGM_SLOT_READ && line->uses[written] == SGM_SLOT_WRITTEN &&
                launch->bindings[read].buffer == launch->bindings[written].buffer)
                return true;
    return false;
}

static sgm_status new_group(const sgm_webgpu_device *own, const pipeline *line,
                            const sgm_launch *launch, void **group)
{
    wgpu_group_entry entries[SGM_MAX_SLOTS];
    wgpu_group_descriptor descriptor = {.layout = line->layout, .entries = entries};
    for (uint32_t slot = 0; slot < SGM_MAX_SLOTS; slot++) {
        if (line->uses[slot] == SGM_SLOT_UNUSED)
            continue;
        wgpu_group_entry *entry = &entries[descriptor.entryCount++];
        *entry =
            (wgpu_group_entry){.binding = slot, .buffer = own->args, .size = SGM_WEBGPU_ARGS_BYTES};
        if (line->uses[slot] == SGM_SLOT_ARGS)
            continue;
        if (slot == SGM_MAX_BINDINGS || !launch->bindings[slot].buffer)
            return sgm_fail(SGM_ERROR_ARGUMENT, "no buffer is bound to its slot %u", slot);
        const sgm_binding *binding = &launch->bindings[slot];
        entry->buffer = binding->buffer->handle;
        entry->offset = (uint64_t)binding->offset;
        entry->size = (uint64_t)sgm_max(binding->size, SGM_WEBGPU_LEAST_BINDING);
    }
    *group = sgm_wgpu.DeviceCreateBindGroup(own->device, &descriptor);
    return SGM_OK;
}

static sgm_status write_args(const sgm_webgpu_device *own, const sgm_launch *launch)
{
    uint32_t words[SGM_WEBGPU_ARGS_BYTES / 4] = {0};
    const int64_t count = sgm_round_up((int64_t)launch->args_size, ARGS_ALIGNMENT) / 4;
    if (count >= SGM_COUNT_OF(words))
        return sgm_fail(SGM_ERROR_LIMIT, "its arguments have %zu bytes; WebGPU has room for %d",
                        launch->args_size, SGM_WEBGPU_ARGS_BYTES - ARGS_ALIGNMENT);
    memcpy(words, launch->args, launch->args_size);
    words[count] = (uint32_t)launch->groups;
    sgm_wgpu.QueueWriteBuffer(own->queue, own->args, 0, words, (size_t)(count + 1) * 4);
    return SGM_OK;
}

static sgm_status dispatch(sgm_queue *queue, const pipeline *line, void *group, int64_t groups)
{
    const sgm_webgpu_device *own = queue->device->handle;
    const int64_t rows = sgm_divide_up(groups, own->limits.maxComputeWorkgroupsPerDimension);
    void *encoder = sgm_wgpu.DeviceCreateCommandEncoder(own->device, NULL);
    void *pass = sgm_wgpu.CommandEncoderBeginComputePass(encoder, NULL);
    sgm_wgpu.ComputePassEncoderSetPipeline(pass, line->handle);
    sgm_wgpu.ComputePassEncoderSetBindGroup(pass, 0, group, 0, NULL);
    sgm_wgpu.ComputePassEncoderDispatchWorkgroups(pass, (uint32_t)sgm_divide_up(groups, rows),
                                                  (uint32_t)rows, 1);
    sgm_wgpu.ComputePassEncoderEnd(pass);
    sgm_wgpu.ComputePassEncoderRelease(pass);
    return sgm_webgpu_submit(queue, encoder, "a launch");
}

static sgm_status enqueue(sgm_queue *queue, webgpu_program *program, const sgm_launch *launch)
{
    sgm_webgpu_device *own = queue->device->handle;
    pipeline *line =
        writes_a_buffer_it_reads(&program->usual, launch) ? &program->writable : &program->usual;
    if (!line->handle)
        SGM_TRY(make_pipeline(own, &program->code, line));
    void *group = NULL;
    SGM_TRY(new_group(own, line, launch, &group));
    sgm_status status = sgm_webgpu_check(own, "binding its buffers");
    if (status == SGM_OK)
        status = write_args(own, launch);
    if (status == SGM_OK)
        status = dispatch(queue, line, group, launch->groups);
    sgm_wgpu.BindGroupRelease(group);
    return status;
}

sgm_status sgm_webgpu_launch(sgm_queue *queue, void *program, const sgm_kernel *kernel,
                             const sgm_launch *launch)
{
    (void)kernel;
    sgm_webgpu_device *own = sgm_webgpu_lock(queue->device);
    return sgm_webgpu_unlock(own, enqueue(queue, program, launch));
}

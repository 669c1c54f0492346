/* OpenCL: compiling and launching kernels. */
#include "backends/opencl/opencl.h"
#include "base/memory.h"

/* Some drivers print their warnings, and the library must not. */
#define BUILD_OPTIONS "-cl-std=CL1.2 -w"

typedef struct opencl_program {
    void *program, *kernel;
    /* A kernel object holds its arguments, so one thread launches at a time. */
    pthread_mutex_t lock;
} opencl_program;

static sgm_status fail_with_log(void *id, void *program, int32_t result)
{
    size_t size = 0;
    sgm_cl.clGetProgramBuildInfo(program, id, SGM_CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = sgm_allocate(1, size + 1);
    if (!log)
        return SGM_ERROR_MEMORY;
    sgm_cl.clGetProgramBuildInfo(program, id, SGM_CL_PROGRAM_BUILD_LOG, size, log, NULL);
    sgm_set_error("OpenCL could not compile it (error %d): %s", (int)result, log);
    free(log);
    return SGM_ERROR_DEVICE;
}

static sgm_status make_kernel(void *id, const char *name, opencl_program *own)
{
    int32_t result = sgm_cl.clBuildProgram(own->program, 1, &id, BUILD_OPTIONS, NULL, NULL);
    const sgm_status status = sgm_opencl_check(result, "compiling it");
    if (status != SGM_OK)
        return status == SGM_ERROR_MEMORY ? status : fail_with_log(id, own->program, result);
    own->kernel = sgm_cl.clCreateKernel(own->program, name, &result);
    return sgm_opencl_check(result, "making a kernel");
}

/* Takes over `program`, even if it fails. */
static sgm_status finish(sgm_device *device, const char *name, void *program, void **result)
{
    opencl_program *own = sgm_allocate(1, sizeof *own);
    if (!own) {
        sgm_cl.clReleaseProgram(program);
        return SGM_ERROR_MEMORY;
    }
    *own = (opencl_program){.program = program, .lock = PTHREAD_MUTEX_INITIALIZER};
    const sgm_opencl_device *context = device->handle;
    const sgm_status status = make_kernel(context->id, name, own);
    if (status == SGM_OK)
        *result = own;
    else
        sgm_opencl_unload(device, own);
    return status;
}

/* Leaves `binary` empty if the driver gives none. */
static void fetch_binary(void *program, sgm_blob *binary)
{
    size_t size = 0;
    if (sgm_cl.clGetProgramInfo(program, SGM_CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) ||
        size == 0)
        return;
    void *data = sgm_allocate(1, size);
    if (data &&
        !sgm_cl.clGetProgramInfo(program, SGM_CL_PROGRAM_BINARIES, sizeof data, &data, NULL))
        *binary = (sgm_blob){data, size};
    else
        free(data);
}

sgm_status sgm_opencl_build(sgm_device *device, const sgm_kernel *kernel, const char *source,
                            void **program, sgm_blob *binary)
{
    const sgm_opencl_device *own = device->handle;
    int32_t result = 0;
    void *made = sgm_cl.clCreateProgramWithSource(own->context, 1, &source, NULL, &result);
    SGM_TRY(sgm_opencl_check(result, "taking the source"));
    SGM_TRY(finish(device, kernel->name, made, program));
    /* PoCL, on the CPU, has a cache of its own and would compile again to make a binary. */
    if (device->info.is_gpu)
        fetch_binary(made, binary);
    return SGM_OK;
}

sgm_status sgm_opencl_load(sgm_device *device, const sgm_kernel *kernel, const sgm_blob *binary,
                           void **program)
{
    const sgm_opencl_device *own = device->handle;
    const unsigned char *bytes = binary->data;
    int32_t result = 0;
    void *made = sgm_cl.clCreateProgramWithBinary(own->context, 1, &own->id, &binary->size, &bytes,
                                                  NULL, &result);
    SGM_TRY(sgm_opencl_check(result, "taking a binary"));
    return finish(device, kernel->name, made, program);
}

void sgm_opencl_unload(sgm_device *device, void *program)
{
    (void)device;
    opencl_program *own = program;
    if (own->kernel)
        sgm_cl.clReleaseKernel(own->kernel);
    sgm_cl.clReleaseProgram(own->program);
    pthread_mutex_destroy(&own->lock);
    free(own);
}

/* Sets *part to the sub-buffer that it makes, if it needs one. */
static int32_t bind(void *kernel, uint32_t slot, const sgm_binding *binding, void **part)
{
    void *memory = binding->buffer->handle;
    if (binding->offset > 0) {
        const size_t region[2] = {(size_t)binding->offset, (size_t)binding->size};
        int32_t result = 0;
        *part = sgm_cl.clCreateSubBuffer(memory, SGM_CL_MEM_READ_WRITE,
                                         SGM_CL_BUFFER_CREATE_TYPE_REGION, region, &result);
        if (result != 0)
            return result;
        memory = *part;
    }
    return sgm_cl.clSetKernelArg(kernel, slot, sizeof memory, &memory);
}

static sgm_status enqueue(void *queue, void *kernel, size_t threads, const sgm_launch *launch,
                          void **parts)
{
    uint32_t slot = 0;
    for (; slot < SGM_MAX_BINDINGS && launch->bindings[slot].buffer; slot++)
        SGM_TRY(sgm_opencl_check(bind(kernel, slot, &launch->bindings[slot], &parts[slot]),
                                 "binding a buffer"));
    SGM_TRY(sgm_opencl_check(sgm_cl.clSetKernelArg(kernel, slot, launch->args_size, launch->args),
                             "setting arguments"));
    const size_t all_threads = threads * (size_t)launch->groups;
    SGM_TRY(sgm_opencl_check(sgm_cl.clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &all_threads,
                                                           &threads, 0, NULL, NULL),
                             "a launch"));
    return sgm_opencl_check(sgm_cl.clFlush(queue), "a launch");
}

sgm_status sgm_opencl_launch(sgm_queue *queue, void *program, const sgm_kernel *kernel,
                             const sgm_launch *launch)
{
    opencl_program *own = program;
    void *parts[SGM_MAX_BINDINGS] = {0};
    pthread_mutex_lock(&own->lock);
    const sgm_status status =
        enqueue(queue->handle, own->kernel, (size_t)kernel->threads, launch, parts);
    pthread_mutex_unlock(&own->lock);
    /* The driver keeps a released buffer until the work that uses it is done. */
    for (int slot = 0; slot < SGM_MAX_BINDINGS; slot++)
        if (parts[slot])
            sgm_cl.clReleaseMemObject(parts[slot]);
    return status;
}

#include "backends/cuda/compiler.h"

#include "base/memory.h"

typedef int (*size_getter)(void *program, size_t *size);
typedef int (*bytes_getter)(void *program, char *bytes);

static sgm_status fetch(const char *who, void *program, size_getter get_size, bytes_getter get,
                        sgm_blob *blob)
{
    if (get_size(program, &blob->size) != 0)
        return sgm_fail(SGM_ERROR_DEVICE, "%s does not give its output's size", who);
    blob->data = sgm_allocate(1, blob->size + 1);
    if (!blob->data)
        return SGM_ERROR_MEMORY;
    if (get(program, blob->data) != 0)
        return sgm_fail(SGM_ERROR_DEVICE, "%s does not give its output", who);
    return SGM_OK;
}

static sgm_status compile(const sgm_cuda_compilation *job, void *program, sgm_blob *binary)
{
    const sgm_cuda_compiler *compiler = job->compiler;
    if (compiler->compile(program, job->option_count, job->options) == 0)
        return fetch(job->compiler_name, program, job->output_size, job->output, binary);
    sgm_blob log = {0};
    if (fetch(job->compiler_name, program, compiler->log_size, compiler->log, &log) == SGM_OK)
        sgm_set_error("%s could not compile it: %s", job->compiler_name, (const char *)log.data);
    free(log.data);
    return SGM_ERROR_DEVICE;
}

sgm_status sgm_cuda_compile(const sgm_cuda_compilation *job, const char *source, const char *name,
                            sgm_blob *binary)
{
    void *program = NULL;
    if (job->compiler->create(&program, source, name, 0, NULL, NULL) != 0)
        return sgm_fail(SGM_ERROR_DEVICE, "%s could not take the source", job->compiler_name);
    const sgm_status status = compile(job, program, binary);
    job->compiler->destroy(&program);
    return status;
}

#include "device/program.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

extern const char sgm_dialect_kernel[];

#define SHELF "programs"

/* Room for one line of #define. */
#define DEFINE_BYTES 64

sgm_status sgm_program_source(const char *prelude, const sgm_kernel *kernel, char **source)
{
    /* GLSL allows nothing before its #version, and no suffix on a number in an #if. It converts a
     * plain number to unsigned where that meets an unsigned one. */
    const bool is_glsl = strncmp(prelude, "#version", strlen("#version")) == 0;
    const int head = is_glsl ? (int)strcspn(prelude, "\n") + 1 : 0;
    const char *suffix = is_glsl ? "" : "u";
    char defines[SGM_MAX_DEFINES * DEFINE_BYTES] = "";
    for (int i = 0; i < SGM_MAX_DEFINES && kernel->defines[i].name; i++) {
        const sgm_define *define = &kernel->defines[i];
        snprintf(defines + strlen(defines), DEFINE_BYTES, "#define %s %" PRId64 "%s\n",
                 define->name, define->value, define->value > INT32_MAX ? "u" : suffix);
    }
    *source = sgm_format("%.*s#define THREADS %d%s\n#define REAL_BITS %d\n%s\n%s\n%s\n%s", head,
                         prelude, kernel->threads, suffix, kernel->precision == SGM_F64 ? 64 : 32,
                         defines, prelude + head, sgm_dialect_kernel, kernel->text);
    return *source ? SGM_OK : SGM_ERROR_MEMORY;
}

static bool same_kernel(const sgm_kernel *a, const sgm_kernel *b)
{
    if (a->text != b->text || a->precision != b->precision || a->threads != b->threads)
        return false;
    for (int i = 0; i < SGM_MAX_DEFINES; i++)
        if (a->defines[i].name != b->defines[i].name || a->defines[i].value != b->defines[i].value)
            return false;
    return true;
}

static sgm_status load_or_build(sgm_device *device, const char *source, sgm_program *program)
{
    const sgm_backend *backend = device->backend;
    char key[SGM_MESSAGE_SIZE];
    snprintf(key, sizeof key, "%s %s|%s|%s|%s|%zu %016" PRIx64, SGM_VERSION, backend->name,
             device->model, device->driver, program->kernel.name, strlen(source),
             sgm_hash(SGM_HASH_START, source, strlen(source)));

    sgm_blob binary = {0};
    const bool loaded =
        sgm_cache_read(SHELF, key, &binary) &&
        backend->load(device, &program->kernel, &binary, &program->handle) == SGM_OK;
    free(binary.data);
    if (loaded)
        return SGM_OK;

    binary = (sgm_blob){0};
    const sgm_status status =
        backend->build(device, &program->kernel, source, &program->handle, &binary);
    if (status == SGM_OK && binary.data)
        sgm_cache_write(SHELF, key, binary.data, binary.size);
    free(binary.data);
    return status;
}

static sgm_status add_program(sgm_device *device, const sgm_kernel *kernel, void **handle)
{
    /* Not every driver checks this. */
    const char *misfit = sgm_kernel_misfit(device, kernel);
    if (misfit)
        return sgm_fail(SGM_ERROR_UNSUPPORTED, "%s", misfit);
    sgm_program *program = sgm_allocate(1, sizeof *program);
    if (!program)
        return SGM_ERROR_MEMORY;
    *program = (sgm_program){.kernel = *kernel, .next = device->programs};
    char *source = NULL;
    sgm_status status = sgm_program_source(device->backend->prelude, kernel, &source);
    if (status == SGM_OK)
        status = load_or_build(device, source, program);
    free(source);
    if (status != SGM_OK) {
        free(program);
        return status;
    }
    *handle = program->handle;
    device->programs = program;
    return SGM_OK;
}

static bool find_program(const sgm_device *device, const sgm_kernel *kernel, void **handle)
{
    for (const sgm_program *program = device->programs; program; program = program->next) {
        if (same_kernel(&program->kernel, kernel)) {
            *handle = program->handle;
            return true;
        }
    }
    return false;
}

/* The list only grows, at its head, so launches read it without waiting for another's compile. */
sgm_status sgm_program_get(sgm_device *device, const sgm_kernel *kernel, void **handle)
{
    SGM_TRY(sgm_check_not_inherited(device));
    if (find_program(device, kernel, handle))
        return SGM_OK;
    sgm_lock_take(&device->program_lock);
    const sgm_status status =
        find_program(device, kernel, handle) ? SGM_OK : add_program(device, kernel, handle);
    sgm_lock_release(&device->program_lock);
    return status;
}

void sgm_free_programs(sgm_device *device)
{
    while (device->programs) {
        sgm_program *program = device->programs;
        device->programs = program->next;
        if (!sgm_device_is_inherited(device))
            device->backend->unload(device, program->handle);
        free(program);
    }
}

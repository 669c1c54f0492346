/* Listing devices, and opening them by name. */
#include "backends/backends.h"

#include "base/error.h"
#include "base/sizes.h"

#include <stdio.h>
#include <string.h>

/* "auto" prefers the earlier of two GPU back ends. */
static const sgm_backend *const backends[] = {
    &sgm_cpu_backend, &sgm_cuda_backend, &sgm_hip_backend, &sgm_opencl_backend, &sgm_webgpu_backend,
};

/* Starts the driver, unless a parent process had done or begun that. */
static sgm_status count_devices(const sgm_backend *backend, int *count)
{
    static atomic_uint generations[SGM_COUNT_OF(backends)]; /* 0 while the driver is not running */
    if (backend == &sgm_cpu_backend)
        return backend->count(count);
    int index = 0;
    while (backends[index] != backend)
        index++;
    const unsigned started = generations[index];
    if (started != 0 && started != sgm_generation())
        return sgm_fail_inherited(backend->name);
    generations[index] = sgm_generation();
    const sgm_status status = backend->count(count);
    if (status != SGM_OK && started == 0)
        generations[index] = 0;
    return status;
}

/* Leaves a device to close even if it cannot be used, unless memory ran out. */
static sgm_status describe(const sgm_backend *backend, int index, sgm_device **device)
{
    SGM_TRY(sgm_device_create(backend, index, device));
    snprintf((*device)->name, sizeof(*device)->name, "%s:%d", backend->name, index);
    return backend->describe(*device);
}

static void visit_unavailable(void (*visit)(void *, const sgm_device_info *), void *user,
                              sgm_device_info info)
{
    char why[SGM_MESSAGE_SIZE];
    snprintf(why, sizeof why, "%s", sgm_last_error());
    info.unavailable = why;
    visit(user, &info);
}

void sgm_device_list(void (*visit)(void *user, const sgm_device_info *info), void *user)
{
    for (int i = 0; i < SGM_COUNT_OF(backends); i++) {
        const char *name = backends[i]->name;
        const sgm_device_info absent = {.name = name, .backend = name, .model = "", .driver = ""};
        int count = 0;
        if (count_devices(backends[i], &count) != SGM_OK)
            visit_unavailable(visit, user, absent);
        for (int index = 0; index < count; index++) {
            sgm_device *device = NULL;
            if (describe(backends[i], index, &device) == SGM_OK)
                visit(user, &device->info);
            else
                visit_unavailable(visit, user, device ? device->info : absent);
            sgm_device_close(device);
        }
    }
}

/* Describes the device of that name, or the first usable one if the name is the back end's. */
static sgm_status find(const sgm_backend *backend, const char *name, sgm_device **found)
{
    const bool any = strcmp(name, backend->name) == 0;
    int count = 0;
    SGM_TRY(count_devices(backend, &count));
    sgm_status status = SGM_OK;
    for (int index = 0; index < count; index++) {
        sgm_device *device = NULL;
        status = describe(backend, index, &device);
        const bool named = device && strcmp(name, device->name) == 0;
        if (status == SGM_OK && (any || named)) {
            *found = device;
            return SGM_OK;
        }
        sgm_device_close(device);
        if (named || status == SGM_ERROR_MEMORY)
            return status;
    }
    if (any && status != SGM_OK)
        return status;
    return sgm_fail(SGM_ERROR_DEVICE, "%s has no such device; `sigmill devices` lists its %d",
                    backend->name, count);
}

static sgm_status hand_over(sgm_status status, sgm_device *device, sgm_device **result)
{
    if (status == SGM_OK)
        *result = device;
    else
        sgm_device_close(device);
    return status;
}

static sgm_status open_cpu(const char *name, int threads, sgm_device **result)
{
    sgm_device *device = NULL;
    SGM_TRY(find(&sgm_cpu_backend, name, &device));
    if (threads > 0)
        device->info.units = threads;
    return hand_over(sgm_pool_create(device->info.units, &device->pool), device, result);
}

static sgm_status open_gpu(const sgm_backend *backend, const char *name, sgm_device *host,
                           bool real_only, sgm_device **result)
{
    sgm_device *device = NULL;
    SGM_TRY(find(backend, name, &device));
    device->host = sgm_device_retain(host);
    if (real_only && !device->info.is_gpu)
        return hand_over(SGM_ERROR_DEVICE, device, result);
    return hand_over(backend->open(device), device, result);
}

sgm_device *sgm_open_best_gpu(sgm_device *host)
{
    sgm_device *gpu = NULL;
    for (int i = 0; !gpu && i < SGM_COUNT_OF(backends); i++)
        if (backends[i] != &sgm_cpu_backend)
            (void)open_gpu(backends[i], backends[i]->name, host, true, &gpu);
    return gpu;
}

static sgm_status open_auto(sgm_device *host, sgm_device **result)
{
    SGM_TRY(sgm_device_create(NULL, 0, result));
    sgm_device *device = *result;
    device->host = sgm_device_retain(host);
    device->info.has_float64 = true;
    device->info.units = host->info.units;
    snprintf(device->name, sizeof device->name, "auto");
    snprintf(device->model, sizeof device->model, "chosen for each job");
    return SGM_OK;
}

/* `backend` is NULL for "auto". */
static sgm_status open_device(const sgm_backend *backend, const char *name, int threads,
                              sgm_device **result)
{
    if (backend == &sgm_cpu_backend)
        return open_cpu(name, threads, result);
    sgm_device *host = NULL;
    SGM_TRY(open_cpu("cpu", threads, &host));
    const sgm_status status =
        backend ? open_gpu(backend, name, host, false, result) : open_auto(host, result);
    sgm_device_close(host);
    return status;
}

static sgm_status backend_named(const char *name, const sgm_backend **backend)
{
    char known[128] = "auto";
    const size_t length = strcspn(name, ":");
    for (int i = 0; i < SGM_COUNT_OF(backends); i++) {
        const char *own = backends[i]->name;
        if (strlen(own) == length && strncmp(name, own, length) == 0)
            *backend = backends[i];
        snprintf(known + strlen(known), sizeof known - strlen(known), ", %s", own);
    }
    if (*backend || strcmp(name, "auto") == 0)
        return SGM_OK;
    return sgm_fail(SGM_ERROR_SYNTAX,
                    "'%.40s' is not a device; use %s, or a name that `sigmill devices` lists", name,
                    known);
}

sgm_status sgm_device_open_with(const char *name, const sgm_device_options *options,
                                sgm_device **device)
{
    SGM_REQUIRE(device);
    *device = NULL;
    SGM_REQUIRE(name);
    sgm_device_options chosen = SGM_DEVICE_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    if (chosen.threads < 0 || chosen.threads > SGM_MAX_THREADS)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "threads is %d; it must be 1 to %d, or 0 for one for each processor",
                        chosen.threads, SGM_MAX_THREADS);
    const sgm_backend *backend = NULL;
    SGM_TRY(backend_named(name, &backend));
    const sgm_status status = open_device(backend, name, chosen.threads, device);
    if (status != SGM_OK)
        sgm_set_error("device %.40s is unavailable: %s", name, sgm_last_error());
    return status;
}

sgm_status sgm_device_open(const char *name, sgm_device **device)
{
    return sgm_device_open_with(name, NULL, device);
}

#include "shell/devices.h"

#include <string.h>

outcome open_device(const char *name, int64_t threads, sgm_device **device)
{
    sgm_device_options options = SGM_DEVICE_DEFAULTS;
    options.threads = (int)threads;
    return check(sgm_device_open_with(name, &options, device));
}

static void keep_first_gpu(void *user, const sgm_device_info *info)
{
    phrase *name = user;
    if (!*name->text && info->is_gpu && !info->unavailable)
        *name = phrase_of("%s", info->name);
}

phrase measured_device(const char *name)
{
    if (strcmp(name, "auto") != 0)
        return phrase_of("%s", name);
    phrase gpu = {""};
    sgm_device_list(keep_first_gpu, &gpu);
    return *gpu.text ? gpu : phrase_of("cpu");
}

json_t *device_json(const sgm_device_info *info)
{
    return json_pack("{s:o, s:o, s:b, s:o, s:o, s:o, s:b, s:b, s:i, s:I}", "name",
                     json_text(info->name), "backend", json_text(info->backend), "available",
                     !info->unavailable, "reason", json_text(info->unavailable), "model",
                     json_text(info->model), "driver", json_text(info->driver), "is_gpu",
                     info->is_gpu, "has_float64", info->has_float64, "units", info->units, "memory",
                     (json_int_t)info->memory);
}

/* Estimating where a job finishes first. The rates are those of middling hardware: they only have
 * to keep short jobs off a GPU, and send long, arithmetic-heavy ones to it. */
#include "backends/backends.h"

#include "base/error.h"
#include "base/sizes.h"

#include <math.h>

#define CORE_OPERATIONS_A_SECOND 50e9
#define CORE_BYTES_A_SECOND 12e9
#define CORES_THAT_FILL_THE_MEMORY_BUS 4

#define GPU_OPERATIONS_A_SECOND 8e12
#define GPU_BYTES_A_SECOND 500e9
#define GPU_TRANSFER_BYTES_A_SECOND 15e9
#define GPU_CALL_SECONDS 1e-3

/* Starting a driver and compiling the first kernels. */
#define GPU_START_SECONDS 1.0

/* Most GPUs are built for float32. */
#define GPU_FLOAT64_SLOWDOWN 16

static double cpu_seconds(int threads, const sgm_cost *cost)
{
    const double operations = cost->operations * (cost->float64 ? 2 : 1);
    return fmax(operations / (CORE_OPERATIONS_A_SECOND * threads),
                cost->bytes /
                    (CORE_BYTES_A_SECOND * fmin(threads, CORES_THAT_FILL_THE_MEMORY_BUS)));
}

static double gpu_seconds(const sgm_cost *cost)
{
    const double operations = cost->operations * (cost->float64 ? GPU_FLOAT64_SLOWDOWN : 1);
    return fmax(operations / GPU_OPERATIONS_A_SECOND, cost->bytes / GPU_BYTES_A_SECOND);
}

double sgm_cost_seconds(const sgm_device *device, const sgm_cost *cost)
{
    return device->info.is_gpu ? gpu_seconds(cost)
                               : cpu_seconds((int)sgm_max(device->info.units, 1), cost);
}

static void search(sgm_device *device)
{
    sgm_lock_take(&device->search_lock);
    if (!device->searched)
        device->gpu = sgm_open_best_gpu(device->host);
    device->searched = true;
    sgm_lock_release(&device->search_lock);
}

static sgm_device *resolve_auto(sgm_device *device, const sgm_cost *cost)
{
    const double on_cpu = sgm_cost_seconds(device->host, cost);
    const double on_gpu =
        GPU_CALL_SECONDS + gpu_seconds(cost) + cost->transfer_bytes / GPU_TRANSFER_BYTES_A_SECOND;

    if (!device->searched && on_gpu + GPU_START_SECONDS < on_cpu)
        search(device);
    sgm_device *gpu = device->gpu;
    const bool suits = gpu && !sgm_device_is_inherited(gpu) &&
                       (gpu->info.has_float64 || !(cost->float64 || cost->wants_float64));
    return suits && on_gpu < on_cpu ? gpu : device->host;
}

sgm_status sgm_device_resolve(sgm_device *device, const sgm_cost *cost, sgm_device **resolved)
{
    SGM_REQUIRE(device);
    *resolved = device->backend ? device : resolve_auto(device, cost);
    SGM_TRY(sgm_check_not_inherited(*resolved));
    if (cost->float64 && !(*resolved)->info.has_float64)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s (%s) has no float64, which this signal needs; use another device, or "
                        "convert the signal to float32",
                        device->name, device->model);
    return SGM_OK;
}

/* WebGPU: an open device, its failures, and its one queue. */
#include "backends/webgpu/webgpu.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Keeps the first failure, since the later ones follow from it. wgpu's messages are indented trees,
 * with lines drawn beside them; what is kept is their words. */
static void keep_failure(sgm_webgpu_device *own, sgm_status status, wgpu_string message)
{
    if (own->failure.status != SGM_OK)
        return;
    char *text = own->failure.message;
    size_t length = 0;
    for (size_t i = 0; i < message.length && length < SGM_MESSAGE_SIZE - 1; i++) {
        const unsigned char c = (unsigned char)message.data[i];
        if (c < 0x80 && isgraph(c))
            text[length++] = (char)c;
        else if (length > 0 && text[length - 1] != ' ')
            text[length++] = ' ';
    }
    text[length - (length > 0 && text[length - 1] == ' ')] = '\0';
    own->failure.status = status;
}

static void on_error(void *const *device, uint32_t type, wgpu_string message, void *own,
                     void *unused)
{
    (void)device;
    (void)unused;
    /* When a buffer does not fit on a real GPU, wgpu-native calls that a validation error. */
    static const char full[] = "Not enough memory";
    const bool is_full =
        type == SGM_WGPU_OUT_OF_MEMORY || memmem(message.data, message.length, full, strlen(full));
    keep_failure(own, is_full ? SGM_ERROR_MEMORY : SGM_ERROR_DEVICE, message);
}

static void on_lost(void *const *device, uint32_t reason, wgpu_string message, void *own,
                    void *unused)
{
    (void)device;
    (void)reason;
    (void)message;
    (void)unused;
    ((sgm_webgpu_device *)own)->lost = true;
}

static void on_device(uint32_t status, void *device, wgpu_string message, void *own, void *unused)
{
    (void)status;
    (void)unused;
    ((sgm_webgpu_device *)own)->device = device;
    if (!device)
        keep_failure(own, SGM_ERROR_DEVICE, message);
}

sgm_status sgm_webgpu_check(sgm_webgpu_device *own, const char *doing)
{
    const sgm_status status = own->failure.status;
    own->failure.status = SGM_OK;
    if (own->lost)
        return sgm_fail(SGM_ERROR_DEVICE, "WebGPU has lost the device; close it and open it again");
    if (status == SGM_ERROR_MEMORY)
        return sgm_fail(status, "WebGPU ran out of memory in %s", doing);
    if (status != SGM_OK)
        return sgm_fail(status, "WebGPU failed in %s: %s", doing, own->failure.message);
    return SGM_OK;
}

sgm_status sgm_webgpu_open(sgm_device *device)
{
    sgm_webgpu_device *own = device->handle;
    const wgpu_device_descriptor descriptor = {
        .requiredFeatureCount = device->info.has_float64,
        .requiredFeatures = (const uint32_t[]){SGM_WGPU_FLOAT64},
        .requiredLimits = &own->limits,
        .deviceLostCallbackInfo = {.mode = SGM_WGPU_SPONTANEOUS,
                                   .callback = on_lost,
                                   .userdata1 = own},
        .uncapturedErrorCallbackInfo = {.callback = on_error, .userdata1 = own},
    };
    const wgpu_on_device done = {
        .mode = SGM_WGPU_SPONTANEOUS, .callback = on_device, .userdata1 = own};
    sgm_wgpu.AdapterRequestDevice(own->adapter, &descriptor, done);
    SGM_TRY(sgm_webgpu_check(own, "opening the device"));
    own->queue = sgm_wgpu.DeviceGetQueue(own->device);
    return sgm_webgpu_new_buffer(own, SGM_WGPU_USAGE_UNIFORM | SGM_WGPU_USAGE_COPY_TO,
                                 SGM_WEBGPU_ARGS_BYTES, &own->args);
}

void sgm_webgpu_close(sgm_device *device)
{
    sgm_webgpu_device *own = device->handle;
    if (own->args)
        sgm_wgpu.BufferRelease(own->args);
    /* Releasing a device waits for it, and wgpu-native ends the process if that fails. */
    if (own->device && !own->lost) {
        sgm_wgpu.QueueRelease(own->queue);
        sgm_wgpu.DeviceRelease(own->device);
    }
    pthread_mutex_destroy(&own->lock);
    free(own);
}

sgm_webgpu_device *sgm_webgpu_lock(sgm_device *device)
{
    sgm_webgpu_device *own = device->handle;
    pthread_mutex_lock(&own->lock);
    return own;
}

sgm_status sgm_webgpu_unlock(sgm_webgpu_device *own, sgm_status status)
{
    pthread_mutex_unlock(&own->lock);
    return status;
}

sgm_status sgm_webgpu_new_buffer(sgm_webgpu_device *own, uint64_t usage, int64_t size,
                                 void **buffer)
{
    const wgpu_buffer_descriptor descriptor = {
        .usage = usage,
        .size = (uint64_t)size,
        .mappedAtCreation = (usage & SGM_WGPU_USAGE_MAP_WRITE) != 0,
    };
    void *made = sgm_wgpu.DeviceCreateBuffer(own->device, &descriptor);
    const sgm_status status = sgm_webgpu_check(own, "making a buffer");
    if (status == SGM_OK)
        *buffer = made;
    else
        sgm_wgpu.BufferRelease(made);
    return status;
}

sgm_status sgm_webgpu_submit(sgm_queue *queue, void *encoder, const char *doing)
{
    sgm_webgpu_device *own = queue->device->handle;
    sgm_webgpu_queue *own_queue = queue->handle;
    void *commands = sgm_wgpu.CommandEncoderFinish(encoder, NULL);
    const sgm_status status = sgm_webgpu_check(own, doing);
    if (status == SGM_OK)
        own_queue->submission = sgm_wgpu.QueueSubmitForIndex(own->queue, 1, &commands);
    sgm_wgpu.CommandBufferRelease(commands);
    sgm_wgpu.CommandEncoderRelease(encoder);
    return status;
}

sgm_status sgm_webgpu_copy(sgm_queue *queue, void *from, int64_t from_offset, void *to,
                           int64_t to_offset, int64_t size)
{
    const sgm_webgpu_device *own = queue->device->handle;
    void *encoder = sgm_wgpu.DeviceCreateCommandEncoder(own->device, NULL);
    sgm_wgpu.CommandEncoderCopyBufferToBuffer(encoder, from, (uint64_t)from_offset, to,
                                              (uint64_t)to_offset, (uint64_t)size);
    return sgm_webgpu_submit(queue, encoder, "a copy");
}

/* Choosing and describing devices. */
#ifndef CLI_DEVICES_H
#define CLI_DEVICES_H

#include "shell/text.h"
#include "sigmill/device.h"

/* As many as a device takes. */
enum {
    MAX_THREADS = 1024
};

outcome open_device(const char *name, int64_t threads, sgm_device **device);

/* For commands that measure one device: `name`, or for "auto" the first GPU, or else "cpu". */
phrase measured_device(const char *name);

json_t *device_json(const sgm_device_info *info);

#endif

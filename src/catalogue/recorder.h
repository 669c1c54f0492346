/* A GPU that has no memory and runs nothing, but tells of each launch. */
#ifndef SGM_CATALOGUE_RECORDER_H
#define SGM_CATALOGUE_RECORDER_H

#include "device/kernel.h"

/* `program` is the same for launches of the same specialisation, and for no others. */
typedef sgm_status (*sgm_launch_listener)(void *user, const sgm_queue *queue, const void *program,
                                          const sgm_kernel *kernel, const sgm_launch *launch);

/* `name` and `model` are for messages. Release it with sgm_device_close(). */
sgm_status sgm_recorder_open(const char *name, const char *model, bool has_float64,
                             sgm_device **recorder);

void sgm_recorder_listen(sgm_device *recorder, sgm_launch_listener listener, void *user);

#endif

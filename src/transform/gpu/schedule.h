/* Schedules: how the threads of a group share the transforms of one trip. */
#ifndef SGM_TRANSFORM_GPU_SCHEDULE_H
#define SGM_TRANSFORM_GPU_SCHEDULE_H

#include "base/sizes.h"
#include "device/device.h"

#define SGM_MAX_PASSES 4
#define SGM_MAX_RADIX 32

/* No line is longer: its values would fill all of a multiprocessor's registers. */
#define SGM_MAX_LINE 16384

/* How a trip reads or writes memory. */
typedef struct sgm_access {
    bool across;  /* neighbours in memory belong to neighbouring lines */
    int bytes;    /* of one element */
    double share; /* what is moved, over a complex value for each of the line's */
} sgm_access;

typedef struct sgm_demands {
    const sgm_limits *limits;
    sgm_type precision;
    int each; /* values that a thread should hold at most, if the length allows */
    bool convolves;
    double thread_cost; /* of what a thread does once, such as finding its line */
    sgm_access source, sink;
} sgm_demands;

/* fft.kernel explains these. */
typedef struct sgm_schedule {
    int64_t length;
    int radices[SGM_MAX_PASSES]; /* the largest first */
    int passes, slots, lanes, each;
    int64_t pitch;
    double cost; /* for each value, in instructions; INFINITY if no schedule fits */
} sgm_schedule;

sgm_schedule sgm_schedule_for(int64_t length, const sgm_demands *demands);

#endif

/* Ports: where a transform's values come from or go to, and what is done to them on the way. */
#ifndef SGM_TRANSFORM_CPU_PORT_H
#define SGM_TRANSFORM_CPU_PORT_H

#include "base/sizes.h"

/* Adjacent reals of each frame. Zeros follow a source's, and a sink drops what lies past its. */
typedef struct sgm_strip {
    char *data;
    int64_t count;
    int64_t step; /* bytes from one frame to the next */
} sgm_strip;

typedef struct sgm_port {
    sgm_strip parts[2]; /* real and imaginary */
    bool paired;        /* instead, the first strip holds both in turn */
    bool conjugate;
    bool streaming; /* a sink is too large to be worth caching */
    double scale;   /* of a sink */
    int64_t ahead;  /* bytes from each value to one that the next group of frames wants; 0 if all is
                       cached */
    /* Multiply a source after it is conjugated, and their conjugates a sink before. Their real
     * parts come first, then their imaginary parts. May be NULL. */
    const void *factors;
    int64_t factor_count;
} sgm_port;

static inline sgm_port sgm_port_of_frame(const sgm_port *port, int64_t frame)
{
    sgm_port moved = *port;
    for (int i = 0; i < 2; i++)
        if (moved.parts[i].data)
            moved.parts[i].data += frame * moved.parts[i].step;
    return moved;
}

#endif

/* Reading the values that a pyramid keeps, range by range, into a sink. */
#ifndef SGM_VIEW_SCANNER_H
#define SGM_VIEW_SCANNER_H

#include "pipeline/flow.h"
#include "view/pyramid.h"

/* Hands a sink stored values as they are, or in their compute type if envelopes do not take theirs.
 * It starts zeroed. */
typedef struct sgm_widener {
    sgm_converter converter;
    void *values;
    int64_t room; /* samples a row */
} sgm_widener;

sgm_status sgm_widener_feed(sgm_widener *widener, sgm_queue *queue, const sgm_view *block,
                            int64_t position, sgm_sink *sink);
void sgm_widener_release(sgm_widener *widener);

/* It starts zeroed but for the first two fields, and gets the rest when it first reads. */
typedef struct sgm_scanner {
    const sgm_pyramid *pyramid;
    const sgm_errand *errand; /* is told before each read of the source */
    bool is_stopping;
    sgm_flow flow; /* with stages; and without: */
    sgm_queue *queue;
    void *block;
    sgm_widener widener;
} sgm_scanner;

sgm_status sgm_scanner_read(sgm_scanner *scanner, sgm_range samples, sgm_sink *sink);

/* What a sink returns to end the read early, and with success. */
sgm_status sgm_scanner_stop(sgm_scanner *scanner);

void sgm_scanner_release(sgm_scanner *scanner);

#endif

/* A sink that makes pages of a pyramid's finest level. Chunks come in order, from a page's start.
 */
#ifndef SGM_VIEW_PAGE_SINK_H
#define SGM_VIEW_PAGE_SINK_H

#include "pipeline/sink.h"
#include "view/store.h"

typedef struct sgm_page_sink {
    sgm_sink sink;
    sgm_store *store;
    sgm_reducer reducer;
    char *page; /* the one being filled */
} sgm_page_sink;

/* Release it even if this fails. */
sgm_status sgm_page_sink_init(sgm_page_sink *sink, sgm_store *store);
void sgm_page_sink_release(sgm_page_sink *sink);

#endif

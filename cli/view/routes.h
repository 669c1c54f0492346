/* The viewer's routes, as docs/viewer.md describes them. Each sets its exchange's reply. */
#ifndef CLI_ROUTES_H
#define CLI_ROUTES_H

#include "view/exchange.h"

void answer_info(exchange *own);
void answer_stages(exchange *own);
void answer_progress(exchange *own);
void answer_annotations(exchange *own);
void answer_view(exchange *own);
void answer_spectrum(exchange *own);

/* The page's files, which are embedded in the program. */
void answer_page(exchange *own, const char *path);

#endif

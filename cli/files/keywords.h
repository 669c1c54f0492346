/* What `info` says of an FCS file alone. */
#ifndef CLI_KEYWORDS_H
#define CLI_KEYWORDS_H

#include "files/input.h"

/* Adds the stains and the keywords, if the input is FCS. */
void add_keywords(json_t *document, const input *source);

/* What a selected channel was stained with; "" if its name says that, or the input is not FCS. */
const char *stain_of(const input *source, int64_t channel);
bool has_stains(const input *source);

#endif

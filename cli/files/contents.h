/* What `info` says of a file beside its channels: streams, start time, annotations and gaps. */
#ifndef CLI_CONTENTS_H
#define CLI_CONTENTS_H

#include "files/marks.h"

typedef struct contents {
    const sgm_recording *recording;
    bool has_marks; /* they were read */
    time_marks marks;
} contents;

/* Marks that are spread through a long file are read only for --annotations. Free their list. */
outcome gather_contents(const settings *asked, input *source, contents *found);

void add_contents(json_t *document, const contents *found);

/* Lines among the other facts. */
void print_contents(const contents *found, void (*print_fact)(const char *, const char *));

/* Tables, of which there may be none. Without `all`, just the first few marks are listed. */
void print_streams(const contents *found);
void print_marks(const contents *found, bool all);

#endif

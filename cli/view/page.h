/* The files of cli/view/page, which the build embeds. */
#ifndef CLI_PAGE_H
#define CLI_PAGE_H

typedef struct page_file {
    const char *name;
    const char *text;
} page_file;

/* Ends with one that has no name. */
extern const page_file page_files[];

#endif

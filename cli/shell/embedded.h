/* Text files that are part of the program. */
#ifndef CLI_EMBEDDED_H
#define CLI_EMBEDDED_H

typedef struct embedded_file {
    const char *name;
    const char *text;
} embedded_file;

/* Each table ends with a file that has no name. */
extern const embedded_file page_files[];         /* view/page */
extern const embedded_file completion_scripts[]; /* manual/scripts */

#endif

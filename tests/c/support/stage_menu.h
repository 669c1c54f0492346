/* A form or more of every stage, for a probe at 1 kHz. */
#ifndef TESTS_STAGE_MENU_H
#define TESTS_STAGE_MENU_H

#define MOST_MENU_ENTRIES 64

/* The first ones have each kind of stage, in few kernels. */
#define GPU_MENU_ENTRIES 6

/* Ends with NULL. */
extern const char *const stage_menu[MOST_MENU_ENTRIES];

#endif

/* Keeping the pyramids in the cache within their limit. */
#ifndef SGM_VIEW_EVICT_H
#define SGM_VIEW_EVICT_H

#include <stdint.h>

/* Removes the least recently opened pyramids, other than the one at `path`, until the others take
 * `room` bytes at most. */
void sgm_pyramid_make_room(const char *path, int64_t room);

#endif

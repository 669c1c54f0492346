/* What only the viewer's own files need of its scenes. */
#ifndef CLI_SCENES_H
#define CLI_SCENES_H

#include "view/viewer.h"

/* Frees a scene and those that follow it. */
void free_scenes(scene *first);

#endif

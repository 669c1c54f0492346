/* Telling the user where the viewer is. */
#ifndef CLI_ANNOUNCE_H
#define CLI_ANNOUNCE_H

#include "view/server.h"

/* Prints the address and the way to it from another machine, and opens it unless asked not to. */
outcome announce(const settings *asked, const server *door);

#endif

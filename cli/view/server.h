/* The viewer's HTTP server: who may ask, and which route answers. */
#ifndef CLI_SERVER_H
#define CLI_SERVER_H

#include "view/viewer.h"

enum {
    TOKEN_BYTES = 16
};

typedef struct server {
    viewer *shown;
    struct MHD_Daemon *daemon;
    int port;
    char token[2 * TOKEN_BYTES + 1];
} server;

/* Listens on the loopback interface; on any free port for 0. It starts zeroed, and may be stopped
 * so. */
outcome server_start(server *own, viewer *shown, int port);

/* Waits for the requests under way. */
void server_stop(server *own);

#endif

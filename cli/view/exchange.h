/* One request to the viewer, and its reply. A function that returns false has set the reply. */
#ifndef CLI_EXCHANGE_H
#define CLI_EXCHANGE_H

#include "view/viewer.h"

#include <microhttpd.h>

typedef struct exchange {
    struct MHD_Connection *connection;
    viewer *shown;
    const char *token;
    scene *scene;      /* once it is taken */
    int64_t *channels; /* once they are read */
    int64_t channel_count;
    unsigned status;
    struct MHD_Response *reply;
} exchange;

/* NULL if it is absent. */
const char *parameter(const exchange *own, const char *name);

/* Refuses any that is not among `known`, which has each name between spaces. */
bool check_parameters(exchange *own, const char *known);

/* *value holds the default. */
bool read_integer(exchange *own, const char *name, int64_t least, int64_t most, int64_t *value);

/* Take `stages`, and then `channels` and `first` with `count`, which count in those stages' output.
 */
bool read_scene(exchange *own);
bool read_channels(exchange *own);
bool read_samples(exchange *own, int64_t *first, int64_t *count);

/* An sgm_progress for an exchange: false once its client has hung up, or the viewer is closing. */
bool is_wanted(void *own, double fraction);

/* Each sets the reply, and takes over the memory that it is given. */
void reply_bytes(exchange *own, const char *type, void *bytes, size_t size);
void reply_json(exchange *own, json_t *document);
void reply_array(exchange *own, const sgm_array *array);
void add_header(exchange *own, const char *name, phrase value);

/* Both return false, but the second returns true for SGM_OK. */
bool refuse(exchange *own, unsigned status, const char *format, ...) FORMATS(3, 4);
bool succeeds(exchange *own, sgm_status status);

/* Sends the reply, and releases all that the exchange holds. */
enum MHD_Result send_reply(exchange *own);

#endif

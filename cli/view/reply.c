/* Making a reply, and sending it. */
#include "view/exchange.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MESSAGE_SIZE = 1024
};

/* A reply that lacks a header would be misread or unguarded, so it is dropped. */
void add_header(exchange *own, const char *name, phrase value)
{
    if (own->reply && MHD_add_response_header(own->reply, name, value.text) == MHD_NO) {
        MHD_destroy_response(own->reply);
        own->reply = NULL;
    }
}

void reply_bytes(exchange *own, const char *type, void *bytes, size_t size)
{
    own->status = MHD_HTTP_OK;
    own->reply = bytes ? MHD_create_response_from_buffer(size, bytes, MHD_RESPMEM_MUST_FREE) : NULL;
    if (!own->reply)
        free(bytes);
    add_header(own, MHD_HTTP_HEADER_CONTENT_TYPE, phrase_of("%s", type));
}

void reply_json(exchange *own, json_t *document)
{
    char *text = dump_json(document, JSON_COMPACT);
    reply_bytes(own, "application/json", text, text ? strlen(text) : 0);
}

void reply_array(exchange *own, const sgm_array *array)
{
    const int64_t values = array->size[0] * array->stride[0];
    reply_bytes(own, "application/octet-stream", array->data,
                (size_t)values * sgm_type_size(array->type));
    add_header(own, "Sigmill-Type", phrase_of("%s", sgm_type_name(array->type)));
    add_header(own, "Sigmill-Shape",
               phrase_of("%" PRId64 ",%" PRId64 "%s", array->size[0], array->size[1],
                         array->axes > 2 ? ",2" : ""));
}

bool refuse(exchange *own, unsigned status, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    reply_json(own, json_pack("{s:o}", "error", json_text(message)));
    own->status = status;
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        add_header(own, MHD_HTTP_HEADER_ALLOW, phrase_of("GET, HEAD"));
    return false;
}

bool succeeds(exchange *own, sgm_status status)
{
    switch (status) {
    case SGM_OK:
        return true;
    case SGM_ERROR_ARGUMENT:
    case SGM_ERROR_SYNTAX:
    case SGM_ERROR_LIMIT:
    case SGM_ERROR_UNSUPPORTED:
        return refuse(own, MHD_HTTP_BAD_REQUEST, "%s", sgm_last_error());
    case SGM_ERROR_CANCELLED:
        return refuse(own, MHD_HTTP_SERVICE_UNAVAILABLE, "the request was cancelled");
    default:
        return refuse(own, MHD_HTTP_INTERNAL_SERVER_ERROR, "%s", sgm_last_error());
    }
}

enum MHD_Result send_reply(exchange *own)
{
    if (own->scene)
        return_scene(own->shown, own->scene);
    free(own->channels);
    add_header(own, MHD_HTTP_HEADER_CACHE_CONTROL, phrase_of("no-store"));
    add_header(own, "X-Content-Type-Options", phrase_of("nosniff"));
    add_header(own, "Referrer-Policy", phrase_of("no-referrer"));
    if (!own->reply)
        return MHD_NO; /* there was no memory for one, so the connection is closed */
    const enum MHD_Result result = MHD_queue_response(own->connection, own->status, own->reply);
    MHD_destroy_response(own->reply);
    return result;
}

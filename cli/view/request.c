/* Reading a request's parameters. */
#include "files/channels.h"
#include "view/exchange.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    LONGEST_STAGES = 4096
};

const char *parameter(const exchange *own, const char *name)
{
    return MHD_lookup_connection_value(own->connection, MHD_GET_ARGUMENT_KIND, name);
}

typedef struct inspection {
    exchange *own;
    const char *known;
} inspection;

static enum MHD_Result inspect(void *user, enum MHD_ValueKind kind, const char *name,
                               size_t name_size, const char *value, size_t value_size)
{
    (void)kind;
    const inspection *all = user;
    if (strlen(name) != name_size || strchr(name, ' ') ||
        !strstr(all->known, phrase_of(" %s ", name).text))
        refuse(all->own, MHD_HTTP_BAD_REQUEST, "'%.40s' is not one of this route's parameters:%s",
               name, all->known);
    else if (!value || strlen(value) != value_size)
        refuse(all->own, MHD_HTTP_BAD_REQUEST, "%s needs an '=' and text after it", name);
    return all->own->status ? MHD_NO : MHD_YES;
}

bool check_parameters(exchange *own, const char *known)
{
    inspection all = {own, known};
    MHD_get_connection_values_n(own->connection, MHD_GET_ARGUMENT_KIND, inspect, &all);
    return !own->status;
}

bool read_integer(exchange *own, const char *name, int64_t least, int64_t most, int64_t *value)
{
    const char *text = parameter(own, name);
    if (!text)
        return true;
    char *end = NULL;
    *value = strtoll(text, &end, 10);
    if (end == text || *end || *value < least || *value > most)
        return refuse(own, MHD_HTTP_BAD_REQUEST,
                      "%s is '%.40s'; it must be a whole number from %" PRId64
                      " to the limit of %" PRId64,
                      name, text, least, most);
    return true;
}

bool read_scene(exchange *own)
{
    const char *stages = parameter(own, "stages");
    if (stages && strlen(stages) > LONGEST_STAGES)
        return refuse(own, MHD_HTTP_BAD_REQUEST,
                      "the stages take %zu bytes, and the limit is %d; give long lists of numbers "
                      "to 'sigmill view' as @FILE",
                      strlen(stages), LONGEST_STAGES);
    phrase refusal = {""};
    const sgm_status status = take_scene(own->shown, stages, &own->scene, &refusal);
    return *refusal.text ? refuse(own, MHD_HTTP_BAD_REQUEST, "%s", refusal.text)
                         : succeeds(own, status);
}

static bool add_channels(exchange *own, const char *item, int length, int64_t available)
{
    int64_t first = 0;
    int64_t last = 0;
    if (!read_range(item, length, &first, &last) || last < first || last >= available)
        return refuse(own, MHD_HTTP_BAD_REQUEST,
                      "channels holds '%.*s'; it must list positions from 0 to %" PRId64
                      ", as in 0-15,20",
                      length < 40 ? length : 40, item, available - 1);
    if (own->channel_count + last - first >= SGM_MAX_CHANNELS)
        return refuse(own, MHD_HTTP_BAD_REQUEST, "channels lists too many; the limit is %d",
                      SGM_MAX_CHANNELS);
    while (first <= last)
        own->channels[own->channel_count++] = first++;
    return true;
}

bool read_channels(exchange *own)
{
    const int64_t available = sgm_signal_channels(sgm_pipeline_output(own->scene->pipeline));
    const phrase all = phrase_of("0-%" PRId64, available - 1);
    const char *list = parameter(own, "channels") ? parameter(own, "channels") : all.text;
    own->channels = malloc(SGM_MAX_CHANNELS * sizeof *own->channels);
    if (!own->channels)
        return refuse(own, MHD_HTTP_SERVICE_UNAVAILABLE, "out of memory for the channels");
    for (;; list++) {
        const int length = (int)strcspn(list, ",");
        if (!add_channels(own, list, length, available))
            return false;
        list += length;
        if (!*list)
            return true;
    }
}

bool read_samples(exchange *own, int64_t *first, int64_t *count)
{
    const int64_t length = sgm_signal_length(sgm_pipeline_output(own->scene->pipeline));
    *first = 0;
    if (!read_integer(own, "first", 0, length - 1, first))
        return false;
    *count = length - *first;
    return read_integer(own, "count", 1, length - *first, count);
}

bool is_wanted(void *user, double fraction)
{
    (void)fraction;
    const exchange *own = user;
    const int socket =
        MHD_get_connection_info(own->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    char byte = 0;
    const ssize_t waiting = recv(socket, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
    const bool is_open = waiting > 0 || (waiting < 0 && (errno == EAGAIN || errno == EINTR));
    return is_open && !own->shown->is_closing;
}

/* The keys of our SigMF extension that describe a signal's channels and its history. */
#include "base/memory.h"
#include "io/sigmf/sigmf.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* In the order of sgm_channel_kind. */
static const char *const kinds[] = {"signal", "auxiliary", "digital"};

static bool read_channel(json_t *fields, sgm_channel *channel)
{
    const char *kind = kinds[0];
    json_t *position = NULL;
    json_int_t shank = 0;
    if (json_unpack(fields, "{s?s, s?s, s?F, s?F, s?s, s?o, s?F, s?I}", "name", &channel->name,
                    "unit", &channel->unit, "gain", &channel->gain, "offset", &channel->offset,
                    "kind", &kind, "position", &position, "skew", &channel->skew, "shank",
                    &shank) != 0)
        return false;
    int index = 0;
    while (index < SGM_COUNT_OF(kinds) && strcmp(kind, kinds[index]) != 0)
        index++;
    channel->kind = (sgm_channel_kind)index;
    channel->shank = shank;
    channel->has_position = position != NULL;
    double *at = channel->position;
    return index < SGM_COUNT_OF(kinds) && channel->gain != 0 &&
           (!position || json_unpack(position, "[F, F, F]", &at[0], &at[1], &at[2]) == 0);
}

sgm_status sgm_sigmf_read_channels(const sgm_sigmf_header *header, sgm_signal *signal)
{
    const json_t *list = json_object_get(header->global, "sigmill:channels");
    if (list && (int64_t)json_array_size(list) != signal->channel_count)
        return sgm_fail(SGM_ERROR_FORMAT,
                        "%s: sigmill:channels lists %zu channels of %" PRId64
                        "; mend it or remove it",
                        header->path, json_array_size(list), signal->channel_count);
    for (size_t i = 0; i < json_array_size(list); i++) {
        sgm_channel channel = SGM_CHANNEL_DEFAULTS;
        errno = 0;
        const bool is_read = read_channel(json_array_get(list, i), &channel);
        if (!is_read && errno == ENOMEM)
            return sgm_fail(SGM_ERROR_MEMORY, "out of memory: could not read a channel");
        if (!is_read)
            return sgm_fail(SGM_ERROR_FORMAT,
                            "%s: entry %zu of sigmill:channels describes no channel; mend it, or "
                            "remove the key",
                            header->path, i);
        SGM_TRY(sgm_signal_set_channel(signal, (int64_t)i, &channel));
    }
    const char *stages = sgm_sigmf_text(header->global, "sigmill:stages");
    return stages ? sgm_signal_set_history(signal, stages) : SGM_OK;
}

json_t *sgm_sigmf_string(const char *text)
{
    json_t *string = json_string(text);
    char *plain = string ? NULL : sgm_format("%s", text);
    if (!plain)
        return string;
    for (char *c = plain; *c; c++)
        if ((unsigned char)*c >= 0x80)
            *c = '?';
    string = json_string(plain);
    free(plain);
    return string;
}

/* Only what differs from a default channel. */
static json_t *channel_json(const sgm_channel *own, int64_t index)
{
    char usual[24];
    snprintf(usual, sizeof usual, "ch%" PRId64, index);
    const double *at = own->position;
    json_t *fields = json_object();
    int failed = 0;
    if (strcmp(own->name, usual) != 0)
        failed |= json_object_set_new(fields, "name", sgm_sigmf_string(own->name));
    if (*own->unit)
        failed |= json_object_set_new(fields, "unit", sgm_sigmf_string(own->unit));
    if (own->gain != 1)
        failed |= json_object_set_new(fields, "gain", json_real(own->gain));
    if (own->offset != 0)
        failed |= json_object_set_new(fields, "offset", json_real(own->offset));
    if (own->kind != SGM_CHANNEL_SIGNAL)
        failed |= json_object_set_new(fields, "kind", json_string(kinds[own->kind]));
    if (own->has_position)
        failed |= json_object_set_new(fields, "position", json_pack("[fff]", at[0], at[1], at[2]));
    if (own->skew != 0)
        failed |= json_object_set_new(fields, "skew", json_real(own->skew));
    if (own->shank != 0)
        failed |= json_object_set_new(fields, "shank", json_integer(own->shank));
    if (failed)
        json_decref(fields);
    return failed ? NULL : fields;
}

bool sgm_sigmf_add_channels(const sgm_signal *signal, json_t *global, bool *is_used)
{
    json_t *list = json_array();
    int failed = 0;
    bool says_any = false;
    for (int64_t i = 0; i < signal->channel_count; i++) {
        json_t *fields = channel_json(&signal->channels[i], i);
        says_any |= json_object_size(fields) > 0;
        failed |= json_array_append_new(list, fields);
    }
    if (says_any)
        failed |= json_object_set(global, "sigmill:channels", list);
    json_decref(list);
    const char *stages = sgm_signal_history(signal);
    if (*stages)
        failed |= json_object_set_new(global, "sigmill:stages", sgm_sigmf_string(stages));
    *is_used |= says_any || *stages;
    return !failed;
}

#include "files/keywords.h"

#include "sigmill/fcs.h"

#include <string.h>

static const sgm_fcs_header *header_of(const input *source)
{
    const sgm_fcs_header *header = NULL;
    return sgm_fcs_describe(source->recording, &header) == SGM_OK ? header : NULL;
}

static const sgm_fcs_channel *channel_of(const input *source, int64_t channel)
{
    const sgm_fcs_header *header = header_of(source);
    return header ? &header->channels[source->positions ? source->positions[channel] : channel]
                  : NULL;
}

const char *stain_of(const input *source, int64_t channel)
{
    const sgm_fcs_channel *own = channel_of(source, channel);
    return own && strcmp(own->stain, own->name) != 0 ? own->stain : "";
}

bool has_stains(const input *source)
{
    for (int64_t i = 0; i < sgm_signal_channels(source->signal); i++)
        if (*stain_of(source, i))
            return true;
    return false;
}

void add_keywords(json_t *document, const input *source)
{
    const sgm_fcs_header *header = header_of(source);
    if (!header)
        return;
    json_t *stains = json_array();
    for (int64_t i = 0; i < sgm_signal_channels(source->signal); i++)
        json_array_append_new(stains, json_text(channel_of(source, i)->stain));
    json_object_set_new(document, "stain_names", stains);
    json_t *keywords = json_object();
    for (int64_t i = 0; i < header->keyword_count; i++) {
        json_t *key = json_text(header->keywords[i].key);
        json_object_set_new(keywords, json_string_value(key), json_text(header->keywords[i].value));
        json_decref(key);
    }
    json_object_set_new(document, "keywords", keywords);
}

/* What a SpikeGLX .meta says of a Neuropixels probe: each channel's gain, site and skew. Files
 * from before 2023 state little of that, so it comes from what is known of the probe's model. */
#include "base/memory.h"
#include "base/text.h"
#include "io/spikeglx/spikeglx.h"

#include <math.h>
#include <string.h>

enum {
    AP_BAND,
    LF_BAND
};

/* The numbers in a row of any table of sites or settings. */
#define MOST_FIELDS 8

/* No probe comes near this in shanks, rows or micrometres. */
#define LARGEST_FIELD 1e6

/* The channels that share a converter, in Neuropixels 1.0 and 2.0. */
#define SLOTS_1 12
#define SLOTS_2 16

#define NOMINAL_AP_RATE 30000.0

/* A grid of sites, in micrometres from the left edge of a shank and from its lowest row. */
typedef struct probe_model {
    const char *parts;
    int columns;
    double even_left, odd_left, column_pitch, row_pitch, shank_pitch;
    const char *references; /* the channels whose sites are not recorded from */
    bool irregular;         /* its converters take channels in no simple order */
} probe_model;

#define PHASE_3A "3A"

static const probe_model models[] = {
    {PHASE_3A, 2, 27, 11, 32, 20, 0, "36|75|112|151|188|227|264|303|340|379", false},
    {"PRB_1_4_0480_1|PRB_1_4_0480_1_C|PRB_1_2_0480_2|NP1000|NP1001|NP1010|NP1011|NP1012|NP1013|"
     "NP1014",
     2, 27, 11, 32, 20, 0, "191", false},
    {"NP1015|NP1016|NP1017", 2, 27, 27, 32, 20, 0, "191", false},
    {"NP1020|NP1021|NP1030|NP1031", 2, 27, 11, 87, 20, 0, "191", false},
    {"NP1022|NP1032|NP1033", 2, 11, 11, 103, 20, 0, "191", false},
    {"NP1100", 8, 14, 14, 6, 6, 0, "", false},
    {"NP1110", 8, 15.5, 15.5, 6, 6, 0, "", false},
    {"NP1120", 2, 6.75, 6.75, 4.5, 4.5, 0, "", false},
    {"NP1121", 1, 6.25, 6.25, 0, 3, 0, "", false},
    {"NP1122", 16, 12.5, 12.5, 3, 3, 0, "", false},
    {"NP1123", 12, 10.25, 10.25, 4.5, 4.5, 0, "", false},
    {"NP1200|NP1210", 2, 56.5, 36.5, 32, 31, 0, "", true},
    {"NP3000|NXT3000", 1, 59, 59, 0, 15, 0, "", true},
    {"NP1300", 2, 11, 11, 48, 20, 0, "191", false},
    {"PRB2_1_2_0640_0|PRB2_1_4_0480_1|PRB2_4_2_0640_0|PRB2_4_4_0480_1|NP2000|NP2010", 2, 27, 27, 32,
     15, 250, "127", false},
    {"NP2003|NP2004|NP2005|NP2013|NP2014|NP2020|NP2021", 2, 27, 27, 32, 15, 250, "", false},
};

typedef struct probe {
    sgm_glx_header *header;
    int64_t type;
    const char *part;
    const probe_model *model; /* NULL if it is not known */
    int64_t channels;         /* of one band, as acquired */
    int64_t saved;            /* the file's channels that are not digital; they come first */
} probe;

/* Whether it is built on Neuropixels 1.0, with two bands and gains that can be set. */
static bool is_first_generation(const probe *own)
{
    return own->type != 21 && own->type != 24 && own->type < 2000;
}

static sgm_status identify(probe *own)
{
    const sgm_glx_header *header = own->header;
    SGM_TRY(sgm_meta_whole(&header->meta, "imDatPrb_type", 0, INT32_MAX, &own->type));
    own->part = sgm_meta_text(&header->meta, "imDatPrb_pn");
    if (!own->part)
        own->part = sgm_meta_text(&header->meta, "imProbeOpt") ? PHASE_3A : "";
    for (int i = 0; i < SGM_COUNT_OF(models); i++)
        if (sgm_choice_index(models[i].parts, own->part) >= 0)
            own->model = &models[i];
    own->channels = sgm_max(header->acquired[AP_BAND], header->acquired[LF_BAND]);
    own->saved = header->saved[AP_BAND] + header->saved[LF_BAND];
    return SGM_OK;
}

/* Reads a row of at least `least` numbers, and gives their count in *count unless that is NULL. */
static sgm_status read_row(const probe *own, const char *key, const char *row, int least,
                           double *fields, int *count)
{
    const int found = sgm_meta_numbers(row, fields, MOST_FIELDS);
    bool valid = found >= least;
    for (int i = 0; i < found; i++)
        valid &= fields[i] <= LARGEST_FIELD;
    if (count)
        *count = found;
    if (!valid)
        return sgm_fail(SGM_ERROR_FORMAT,
                        "%s: %s has the entry (%.40s), which must be %d or more numbers from 0 to "
                        "%.0f; get a sound copy of the file",
                        own->header->meta.path, key, row, least, LARGEST_FIELD);
    return SGM_OK;
}

static sgm_status read_settings(const probe *own, int64_t channel, int least, double *fields,
                                int *count)
{
    const sgm_meta_table *table = &own->header->readout;
    if (channel < table->count)
        SGM_TRY(read_row(own, "~imroTbl", table->rows[channel], least, fields, count));
    if (channel >= table->count || fields[0] != (double)channel)
        return sgm_meta_fail(&own->header->meta, "~imroTbl",
                             "a table with an entry for each acquired channel, in order");
    return SGM_OK;
}

static sgm_status read_amplifier(const probe *own, const sgm_glx_origin *origin, double *gain)
{
    const sgm_glx_header *header = own->header;
    if (!is_first_generation(own)) {
        *gain = own->type < 2000 ? 80 : own->model ? 100 : 0;
        return sgm_meta_positive(&header->meta, "imChan0apGain", gain);
    }
    /* Both bands' gains follow three other fields, which type 1110 has once for all channels. */
    double fields[MOST_FIELDS] = {0};
    if (own->type == 1110 && header->readout.header)
        SGM_TRY(read_row(own, "~imroTbl", header->readout.header, 5, fields, NULL));
    else
        SGM_TRY(read_settings(own, origin->index, 5, fields, NULL));
    *gain = fields[3 + origin->group];
    return *gain > 0 ? SGM_OK : sgm_meta_fail(&header->meta, "~imroTbl", "free of gains of 0");
}

static sgm_status set_gains(const probe *own)
{
    const sgm_glx_header *header = own->header;
    double counts = is_first_generation(own) ? 512 : own->type < 2000 ? 8192 : 0;
    SGM_TRY(sgm_meta_positive(&header->meta, "imMaxInt", &counts));
    for (int64_t i = 0; i < own->saved; i++) {
        double amplifier = 0;
        SGM_TRY(read_amplifier(own, &header->origins[i], &amplifier));
        header->signal->channels[i].gain /= counts * amplifier;
        if (!isnormal(header->signal->channels[i].gain))
            return sgm_meta_fail(&header->meta, "imMaxInt", "a converter's greatest count");
    }
    return SGM_OK;
}

static void place(sgm_channel *channel, double shank, double shank_pitch, double x, double y,
                  bool used)
{
    channel->has_position = true;
    channel->shank = (int64_t)shank;
    channel->position[0] = shank * shank_pitch + x;
    channel->position[1] = y;
    channel->kind = used ? SGM_CHANNEL_SIGNAL : SGM_CHANNEL_AUXILIARY;
}

/* Sites are numbered along the rows, from the tip. */
static void place_site(const probe *own, int64_t index, double shank, double site, bool used)
{
    const probe_model *model = own->model;
    sgm_channel *channel = &own->header->signal->channels[index];
    if (!model) {
        place(channel, shank, 0, 0, 0, used);
        channel->has_position = false;
        return;
    }
    const double row = floor(site / model->columns);
    const double left = fmod(row, 2) == 0 ? model->even_left : model->odd_left;
    place(channel, shank, model->shank_pitch,
          left + fmod(site, model->columns) * model->column_pitch, row * model->row_pitch, used);
}

/* (part,shanks,shank pitch,shank width)(shank:x:y:used)... */
static sgm_status place_by_geometry(const probe *own)
{
    const sgm_glx_header *header = own->header;
    const char *sizes = header->geometry.header + strcspn(header->geometry.header, ",");
    double shanks[MOST_FIELDS];
    SGM_TRY(read_row(own, "~snsGeomMap", sizes, 3, shanks, NULL));
    for (int64_t i = 0; i < own->saved; i++) {
        double site[MOST_FIELDS];
        SGM_TRY(read_row(own, "~snsGeomMap", sgm_glx_site(header, &header->geometry, i), 4, site,
                         NULL));
        place(&header->signal->channels[i], site[0], shanks[1], site[1], site[2], site[3] != 0);
    }
    return SGM_OK;
}

/* (shanks,columns,rows)(shank:column:row:used)... A SpikeGLX that is older than the probe gives it
 * two columns, so only the site's number is taken from here. */
static sgm_status place_by_grid(const probe *own)
{
    const sgm_glx_header *header = own->header;
    double sizes[MOST_FIELDS];
    SGM_TRY(read_row(own, "~snsShankMap", header->grid.header, 3, sizes, NULL));
    for (int64_t i = 0; i < own->saved; i++) {
        double site[MOST_FIELDS];
        SGM_TRY(
            read_row(own, "~snsShankMap", sgm_glx_site(header, &header->grid, i), 4, site, NULL));
        place_site(own, i, site[0], site[2] * sizes[1] + site[1], site[3] != 0);
    }
    return SGM_OK;
}

/* (channel bank ...) in 1.0; (channel banks reference site) or (channel shank bank reference site)
 * in 2.0. */
static sgm_status place_by_settings(const probe *own, const bool *on_standby)
{
    for (int64_t i = 0; i < own->saved; i++) {
        const int64_t channel = own->header->origins[i].index;
        double fields[MOST_FIELDS] = {0};
        int count = 0;
        SGM_TRY(read_settings(own, channel, 4, fields, &count));
        const bool used =
            !on_standby[channel] &&
            sgm_choice_index(own->model->references, sgm_decimal_of((double)channel).text) < 0;
        if (is_first_generation(own))
            place_site(own, i, 0, fields[1] * (double)own->channels + (double)channel, used);
        else
            place_site(own, i, count > 4 ? fields[1] : 0, fields[count - 1], used);
    }
    return SGM_OK;
}

static bool has_map(const probe *own, const char *key, const sgm_meta_table *map)
{
    sgm_glx_header *header = own->header;
    const bool fits = sgm_glx_site(header, map, 0) && sgm_glx_site(header, map, own->saved - 1);
    if (map->header && !fits)
        sgm_meta_warn(&header->meta,
                      "%s has %" PRId64 " sites for %" PRId64 " channels; ignoring it", key,
                      map->count, own->saved);
    return fits;
}

static sgm_status set_sites(const probe *own)
{
    sgm_glx_header *header = own->header;
    if (has_map(own, "~snsGeomMap", &header->geometry))
        return place_by_geometry(own);
    if (!own->model)
        sgm_meta_warn(&header->meta,
                      "has no ~snsGeomMap, and the probe '%.40s' is unknown; its channels have no "
                      "positions",
                      own->part);
    if (has_map(own, "~snsShankMap", &header->grid))
        return place_by_grid(own);
    /* Type 1110 sets its sites by groups, and a table for other channels says nothing of these. */
    if (!own->model || own->type == 1110 || header->readout.count != own->channels)
        return SGM_OK;
    bool *on_standby = sgm_allocate(own->channels, sizeof *on_standby);
    sgm_status status = on_standby
                            ? sgm_meta_ranges(&header->meta, "imStdby", own->channels, on_standby)
                            : SGM_ERROR_MEMORY;
    if (status == SGM_OK)
        status = place_by_settings(own, on_standby);
    free(on_standby);
    return status;
}

static bool has_word(const char *text, const char *word)
{
    const size_t length = strlen(word);
    for (const char *at = strstr(text, word); at; at = strstr(at + 1, word))
        if ((at == text || at[-1] == ' ') && strchr(" :=>", at[length]))
            return true;
    return false;
}

const char *sgm_glx_deskewed_by(const sgm_glx_header *header)
{
    static const char command_key[] = "catGTCmdline";
    if (has_word(sgm_signal_history(header->signal), "deskew"))
        return "sigmill";
    for (int64_t i = 0; i < header->meta.count; i++) {
        const sgm_meta_entry *entry = &header->meta.entries[i];
        if (strncmp(entry->key, command_key, strlen(command_key)) != 0)
            continue;
        /* A CatGT that numbers its passes shifts the channels unless it is told not to. */
        const bool by_default = entry->key[strlen(command_key)] != '\0' &&
                                !has_word(entry->value, "-no_tshift") &&
                                !has_word(entry->value, "-supercat");
        if (by_default || has_word(entry->value, "-tshift"))
            return "CatGT";
    }
    return NULL;
}

/* (converters,slots)(the channels of slot 0)(of slot 1)... Numbers past the channels fill gaps. */
static sgm_status read_slots(const probe *own, double *row, int64_t *slots)
{
    const sgm_meta_table *table = &own->header->multiplexer;
    bool valid = true;
    for (int64_t i = 0; i < own->channels; i++)
        slots[i] = -1;
    for (int64_t slot = 0; valid && slot < table->count; slot++) {
        const int count = sgm_meta_numbers(table->rows[slot], row, SGM_MAX_CHANNELS);
        valid = count > 0;
        for (int i = 0; i < count; i++)
            if (row[i] < (double)own->channels)
                slots[(int64_t)row[i]] = slot;
    }
    for (int64_t i = 0; i < own->channels; i++)
        valid &= slots[i] >= 0;
    return valid ? SGM_OK
                 : sgm_meta_fail(&own->header->meta, "~muxTbl",
                                 "a table that gives each acquired channel a slot");
}

/* The part of a sample that one slot takes. */
static double slot_time(const probe *own, int band, int64_t slot_count)
{
    const sgm_glx_header *header = own->header;
    const double rate = header->signal->rate;
    /* In 1.0 a converter takes its AP channels in turn, and then one of its LF channels. */
    if (is_first_generation(own))
        return rate / header->acquired_rate / (double)(slot_count + (band == AP_BAND));
    /* In 2.0 an LF band can only have been made from the other. */
    return rate / (band == AP_BAND ? header->acquired_rate : NOMINAL_AP_RATE) / (double)slot_count;
}

static sgm_status skew_by_slots(const probe *own, double *row, int64_t *slots)
{
    const sgm_glx_header *header = own->header;
    int64_t count = is_first_generation(own) ? SLOTS_1 : SLOTS_2;
    for (int64_t i = 0; i < own->channels; i++)
        slots[i] = i / 2 % count;
    if (header->multiplexer.header) {
        count = header->multiplexer.count;
        SGM_TRY(read_slots(own, row, slots));
    }
    for (int64_t i = 0; i < own->saved; i++) {
        const sgm_glx_origin *origin = &header->origins[i];
        header->signal->channels[i].skew =
            (double)slots[origin->index] * slot_time(own, origin->group, count);
    }
    return SGM_OK;
}

static sgm_status set_skews(const probe *own)
{
    sgm_glx_header *header = own->header;
    if (sgm_glx_deskewed_by(header))
        return SGM_OK;
    /* The IBL's tools split a probe by shank, and number each part's channels afresh. */
    if (sgm_meta_text(&header->meta, "snsSaveChanSubset_orig") ||
        (!header->multiplexer.header && (!own->model || own->model->irregular))) {
        sgm_meta_warn(&header->meta, "does not tell when each channel was sampled; taking all "
                                     "skews as 0");
        return SGM_OK;
    }
    double *row = sgm_allocate(SGM_MAX_CHANNELS, sizeof *row);
    int64_t *slots = sgm_allocate(own->channels, sizeof *slots);
    const sgm_status status = row && slots ? skew_by_slots(own, row, slots) : SGM_ERROR_MEMORY;
    free(row);
    free(slots);
    return status;
}

sgm_status sgm_glx_describe_probe(sgm_glx_header *header)
{
    probe own = {.header = header};
    SGM_TRY(identify(&own));
    if (own.saved == 0)
        return SGM_OK;
    SGM_TRY(set_gains(&own));
    SGM_TRY(set_sites(&own));
    return set_skews(&own);
}

/* The bipolar stage: each output is one channel less another. */
#include "base/memory.h"
#include "pipeline/stages/matrix.h"

#include <string.h>

#define NO_CHANNEL (-1)

static const sgm_stage_option pairs_option = {
    "pairs", "LIST", NULL,
    "by name or position, as in Fp1-F7+F7-T3; by default each channel less the next on its shank"};

typedef struct pair {
    int64_t first, second;
} pair;

typedef struct montage {
    sgm_signal *input;
    bool *mixed;
    int64_t *column_of; /* for each mixed channel */
    pair *pairs;        /* with room for a signal's most channels */
    int64_t count;
} montage;

/* A shank's channels need not be neighbours in the file. */
static sgm_status chain(montage *own)
{
    const sgm_signal *input = own->input;
    for (int64_t c = 0; c < input->channel_count; c++) {
        if (!own->mixed[c])
            continue;
        int64_t next = c + 1;
        while (next < input->channel_count &&
               (!own->mixed[next] || input->channels[next].shank != input->channels[c].shank))
            next++;
        if (next < input->channel_count)
            own->pairs[own->count++] = (pair){c, next};
    }
    if (own->count == 0)
        return sgm_fail(
            SGM_ERROR_ARGUMENT,
            "a chain needs two signal channels on one shank; add channels, or give pairs=");
    return SGM_OK;
}

static int64_t find_channel(const sgm_signal *signal, const char *text, size_t length)
{
    if (length > 0 && strspn(text, "0123456789") == length) {
        const int64_t position = strtoll(text, NULL, 10);
        return position < signal->channel_count ? position : NO_CHANNEL;
    }
    for (int64_t c = 0; c < signal->channel_count; c++) {
        const char *name = signal->channels[c].name;
        if (strncmp(name, text, length) == 0 && name[length] == '\0')
            return c;
    }
    return NO_CHANNEL;
}

/* Names may hold hyphens too, so each one is tried. */
static sgm_status read_pair(const sgm_signal *signal, const char *text, size_t length, pair *found)
{
    for (size_t at = 0; at < length; at++) {
        if (text[at] != '-')
            continue;
        found->first = find_channel(signal, text, at);
        found->second = find_channel(signal, text + at + 1, length - at - 1);
        if (found->first != NO_CHANNEL && found->second != NO_CHANNEL)
            return SGM_OK;
    }
    return sgm_fail(
        SGM_ERROR_ARGUMENT,
        "'%.*s' is not two channels and a hyphen; give names that 'sigmill info' lists, "
        "or positions from 0 to %" PRId64,
        (int)sgm_min((int64_t)length, 60), text, signal->channel_count - 1);
}

static sgm_status check_pair(const sgm_signal *signal, pair found)
{
    const sgm_channel *first = &signal->channels[found.first];
    const sgm_channel *second = &signal->channels[found.second];
    const bool is_digital =
        first->kind == SGM_CHANNEL_DIGITAL || second->kind == SGM_CHANNEL_DIGITAL;
    const char *fault = is_digital                               ? "has a digital channel"
                        : found.first == found.second            ? "has one channel twice"
                        : strcmp(first->unit, second->unit) != 0 ? "has two units"
                                                                 : NULL;
    if (fault)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the pair %.40s-%.40s %s; leave it out", first->name,
                        second->name, fault);
    return SGM_OK;
}

static sgm_status read_pairs(montage *own, const char *list)
{
    for (const char *next = list; next; next = *next ? next + 1 : NULL) {
        const size_t length = strcspn(next, "+");
        if (own->count == SGM_MAX_CHANNELS)
            return sgm_fail(SGM_ERROR_LIMIT, "it has more than the %d pairs that are allowed",
                            SGM_MAX_CHANNELS);
        pair *found = &own->pairs[own->count++];
        SGM_TRY(read_pair(own->input, next, length, found));
        SGM_TRY(check_pair(own->input, *found));
        own->mixed[found->first] = own->mixed[found->second] = true;
        next += length;
    }
    return SGM_OK;
}

/* A pair lies midway between its channels. */
static sgm_status describe_pair(const montage *own, int64_t index, sgm_signal *output)
{
    const sgm_channel *second = &own->input->channels[own->pairs[index].second];
    sgm_channel channel = own->input->channels[own->pairs[index].first];
    char *name = sgm_format("%s-%s", channel.name, second->name);
    if (!name)
        return SGM_ERROR_MEMORY;
    channel.name = name;
    channel.has_position &= second->has_position;
    for (int axis = 0; axis < 3; axis++)
        channel.position[axis] = (channel.position[axis] + second->position[axis]) / 2;
    channel.skew = channel.skew == second->skew ? channel.skew : 0;
    const sgm_status status = sgm_signal_set_channel(output, index, &channel);
    free(name);
    return status;
}

static sgm_status make_montage(sgm_stage *stage, const char *list, montage *own)
{
    SGM_TRY(sgm_signal_select(stage->output, NULL, 0, &own->input));
    SGM_TRY(sgm_find_main_channels(own->input, own->mixed));
    SGM_TRY(list ? read_pairs(own, list) : chain(own));
    const sgm_matrix_shape shape = {.mixed = own->mixed, .prefix = "", .rows = own->count};
    SGM_TRY(sgm_stage_become_matrix(stage, &shape));
    for (int64_t i = 0; i < stage->mixing->columns; i++)
        own->column_of[stage->mixing->channels[i]] = i;
    sgm_sparse_rows *rows = NULL;
    SGM_TRY(sgm_stage_make_rows(stage, 2 * own->count, &rows));
    for (int64_t i = 0; i < own->count; i++) {
        rows->columns[2 * i] = own->column_of[own->pairs[i].first];
        rows->columns[2 * i + 1] = own->column_of[own->pairs[i].second];
        rows->weights[2 * i] = 1;
        rows->weights[2 * i + 1] = -1;
        rows->starts[i + 1] = 2 * i + 2;
        SGM_TRY(describe_pair(own, i, stage->output));
    }
    return SGM_OK;
}

static sgm_status configure(sgm_stage *stage, const sgm_arguments *arguments)
{
    montage own = {
        .mixed = sgm_allocate(stage->output->channel_count, sizeof *own.mixed),
        .column_of = sgm_allocate(stage->output->channel_count, sizeof *own.column_of),
        .pairs = sgm_allocate(SGM_MAX_CHANNELS, sizeof *own.pairs),
    };
    const sgm_status status =
        own.mixed && own.column_of && own.pairs
            ? make_montage(stage, sgm_option_text(arguments, &pairs_option), &own)
            : SGM_ERROR_MEMORY;
    sgm_signal_free(own.input);
    free(own.mixed);
    free(own.column_of);
    free(own.pairs);
    return status;
}

static const sgm_stage_option *const options[] = {&pairs_option, NULL};

const sgm_stage_class sgm_bipolar_stage = {
    {"bipolar", "", "take the differences of pairs of channels", options}, 0, 0, 0, configure};

#include "bench/rows.h"

#include "sigmill/signal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const row *const families[] = {
    copy_rows,       fir_rows,       iir_rows,        envelope_rows, convert_rows,
    complex_rows,    pointwise_rows, matmul_rows,     fft_rows,      spectrum_rows,
    density_rows,    resample_rows,  reference_rows,  median_rows,   chain_rows,
    statistics_rows, peaks_rows,     covariance_rows, spatial_rows};

/* These two keep every array's size in bytes well inside 64 bits. */
#define MAX_SAMPLES (INT64_C(1) << 40)
#define MAX_ROW_SIZE (INT64_C(1) << 30)

const command_option workload_options[] = {
    {"channel-count", "N", "the workload's channels", INTO(channel_count, OPTION_INTEGER),
     .least = 1, .most = SGM_MAX_CHANNELS},
    {"samples", "N", "its samples a channel", INTO(samples, OPTION_INTEGER), .least = 1,
     .most = MAX_SAMPLES},
    {"layout", "planar|interleaved", "its layout", INTO(layout, OPTION_CHOICE)},
    {"dtype", "float32|float64|int16", "its sample type; filters take int16 as float32",
     INTO(workload_type, OPTION_CHOICE)},
    {0},
};

const char *layout_name(sgm_layout layout)
{
    return layout == SGM_PLANAR ? "planar" : "interleaved";
}

workload asked_workload(const settings *asked, workload usual)
{
    if (asked->channel_count)
        usual.channels = asked->channel_count;
    if (asked->samples)
        usual.samples = asked->samples;
    if (asked->workload_type)
        sgm_type_parse(asked->workload_type, &usual.type);
    if (asked->layout)
        usual.layout = strcmp(asked->layout, "planar") == 0 ? SGM_PLANAR : SGM_INTERLEAVED;
    return usual;
}

sgm_array workload_array(const workload *load, sgm_type type)
{
    return (load->layout == SGM_PLANAR ? sgm_planar : sgm_interleaved)(NULL, type, load->channels,
                                                                       load->samples);
}

phrase workload_phrase(const workload *load)
{
    return phrase_of("%" PRId64 " x %" PRId64 " %s, %s", load->channels, load->samples,
                     sgm_type_name(load->type), layout_name(load->layout));
}

phrase row_name(const row *entry)
{
    if (entry->size > 0)
        return phrase_of("%s-%" PRId64, entry->name, entry->size);
    return phrase_of("%s", entry->name);
}

static const row *row_at(int index)
{
    for (int family = 0; family < COUNT_OF(families); family++)
        for (const row *entry = families[family]; entry->name; entry++)
            if (index-- == 0)
                return entry;
    return NULL;
}

static bool begins_with(const char *name, const char *start)
{
    const size_t length = strlen(start);
    return strncmp(name, start, length) == 0 && (name[length] == '\0' || name[length] == '-');
}

/* The size in a name like "fir-513", or 0 if that is no name for this kind of row. */
static int64_t size_in(const char *name, const row *entry)
{
    if (entry->size == 0 || !begins_with(name, entry->name) || !name[strlen(entry->name)])
        return 0;
    char *end = NULL;
    const int64_t size = strtoll(name + strlen(entry->name) + 1, &end, 10);
    return *end || size < 0 || size > MAX_ROW_SIZE ? 0 : size;
}

/* Appends the rows of that name, or the usual ones for NULL, and returns how many they are. */
static int add_rows(const char *name, row *chosen)
{
    int count = 0;
    for (int i = 0; row_at(i); i++) {
        if (name && size_in(name, row_at(i)) > 0) {
            *chosen = *row_at(i);
            chosen->size = size_in(name, row_at(i));
            return 1;
        }
        if (name ? begins_with(row_at(i)->name, name) : !(row_at(i)->flags & BY_NAME))
            chosen[count++] = *row_at(i);
    }
    return count;
}

outcome choose_rows(const settings *asked, row **chosen)
{
    int64_t total = 0;
    while (row_at((int)total))
        total++;
    row *next = *chosen = allocate(total * (asked->operand_count + 1) + 1, sizeof *next);
    if (!next)
        return FAILED;
    if (asked->operand_count == 0)
        add_rows(NULL, next);
    for (int i = 0; i < asked->operand_count; i++) {
        const int count = add_rows(asked->operands[i], next);
        if (count == 0)
            return misuse("'%s' names no row; use a name that 'sigmill bench' prints, or its "
                          "start, such as fir-33 or envelope",
                          asked->operands[i]);
        next += count;
    }
    return DONE;
}

int parts_of(const sgm_array *array)
{
    return sgm_type_is_complex(array->type) ? 2 : 1;
}

sgm_type part_type(const sgm_array *array)
{
    return array->type == SGM_C64 ? SGM_F32 : array->type == SGM_C128 ? SGM_F64 : array->type;
}

int64_t place_of(const sgm_array *array, int64_t channel, int64_t index)
{
    const int64_t part = index % parts_of(array);
    int64_t at = channel * array->stride[0];
    index /= parts_of(array);
    for (int axis = array->axes - 1; axis > 0; axis--) {
        at += index % array->size[axis] * array->stride[axis];
        index /= array->size[axis];
    }
    return at * parts_of(array) + part;
}

double element_at(const sgm_array *array, int64_t place)
{
    const int64_t at = place % NOISE_PERIOD;
    if (array->type == SGM_I16)
        return ((const int16_t *)array->data)[at];
    return part_type(array) == SGM_F32 ? ((const float *)array->data)[at]
                                       : ((const double *)array->data)[at];
}

double element(const sgm_array *array, int64_t channel, int64_t index)
{
    if (array->axes == 2 && parts_of(array) == 1) /* spares the usual case its divisions */
        return element_at(array, channel * array->stride[0] + index * array->stride[1]);
    return element_at(array, place_of(array, channel, index));
}

sgm_type complex_type(const workload *load)
{
    return load->type == SGM_F64 ? SGM_C128 : SGM_C64;
}

int64_t complex_count(const workload *load)
{
    int64_t count = 1;
    while (2 * count <= load->channels * load->samples / 3)
        count *= 2;
    return count;
}

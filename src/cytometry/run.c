#include "cytometry/run.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct sgm_qc_block {
    struct sgm_qc_block *next;
    void *memory;
} sgm_qc_block;

void *sgm_qc_allocate(sgm_qc_run *run, int64_t count, size_t size)
{
    sgm_qc_block *block = sgm_allocate(1, sizeof *block);
    if (!block)
        return NULL;
    *block = (sgm_qc_block){run->owned, sgm_allocate(count, size)};
    run->owned = block;
    return block->memory;
}

void sgm_peacoqc_result_free(sgm_peacoqc_result *result)
{
    sgm_qc_run *run = (sgm_qc_run *)result;
    while (run && run->owned) {
        sgm_qc_block *block = run->owned;
        run->owned = block->next;
        free(block->memory);
        free(block);
    }
    free(run);
}

sgm_qc_name sgm_qc_name_of(const sgm_qc_run *run, int64_t channel)
{
    const int64_t row = sgm_events_row(&run->events, channel);
    sgm_qc_name name;
    if (run->options.names && run->options.names[row])
        snprintf(name.text, sizeof name.text, "channel %s", run->options.names[row]);
    else
        snprintf(name.text, sizeof name.text, "channel %" PRId64, row);
    return name;
}

sgm_status sgm_qc_warn(sgm_qc_run *run, const char *format, ...)
{
    char line[SGM_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const size_t size = strlen(line) + 1;
    char *kept = sgm_qc_allocate(run, 1, size);
    if (!kept)
        return SGM_ERROR_MEMORY;
    run->warnings[run->result.warning_count++] = memcpy(kept, line, size);
    return SGM_OK;
}

double sgm_qc_percent(const sgm_qc_run *run, const uint8_t *marks, uint8_t mark)
{
    int64_t count = 0;
    int64_t counted_to = 0;
    for (int64_t j = 0; j < run->result.bin_count; j++) {
        if (marks[j] != mark)
            continue;
        const sgm_range bin = sgm_qc_bin(run, j);
        count += bin.end - sgm_max(bin.begin, counted_to);
        counted_to = bin.end;
    }
    return (double)count / (double)run->result.event_count * 100;
}

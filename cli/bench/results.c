#include "bench/results.h"

#include "shell/devices.h"

#include <math.h>

static json_t *workload_json(const workload *load)
{
    return json_pack("{s:I, s:I, s:s, s:s}", "channels", (json_int_t)load->channels, "samples",
                     (json_int_t)load->samples, "dtype", sgm_type_name(load->type), "layout",
                     layout_name(load->layout));
}

void begin_results(results *table, bool json, const sgm_device *device, int64_t threads,
                   const workload *load, cold_start cold)
{
    const sgm_device_info *info = sgm_device_describe(device);
    if (json) {
        table->document =
            json_pack("{s:s, s:o, s:I, s:o, s:{s:f, s:f}, s:[]}", "version", sgm_version(),
                      "device", device_json(info), "threads", (json_int_t)threads, "workload",
                      workload_json(load), "cold_start", "open_seconds", cold.open_seconds,
                      "first_call_seconds", cold.first_call_seconds, "rows");
        return;
    }
    puts(phrase_of("device      %s (%s)", info->name, info->model).text);
    printf("threads     %s\n", threads ? phrase_of("%d", (int)threads).text : "all");
    printf("workload    %s\n", workload_phrase(load).text);
    printf("cold start  %s to open the device, %s for the first call\n\n",
           duration_phrase(cold.open_seconds).text, duration_phrase(cold.first_call_seconds).text);
    printf("%-20s %11s %9s %8s %8s %9s  %s\n", "row", "ms", "GB/s", "x copy", "x floor", "plan ms",
           "candidate");
}

/* For a transfer, those that cross to or from the device; else those read and written. */
static int64_t bytes_moved(const trial *test)
{
    const int counted = test->entry->flags & ON_HOST ? test->entry->flags : ON_HOST;
    return (counted & HOST_INPUT ? array_bytes(&test->inputs[0]) + array_bytes(&test->inputs[1])
                                 : 0) +
           (counted & HOST_OUTPUT ? array_bytes(&test->output) : 0);
}

static phrase ratio_phrase(double ratio)
{
    return isnan(ratio) ? phrase_of("-") : phrase_of("%.2f", ratio);
}

void add_result(results *table, const trial *test, const char *candidate, bool is_chosen,
                double seconds)
{
    const int64_t bytes = bytes_moved(test);
    const double bandwidth = (double)bytes / seconds;
    if (table->copy_seconds == 0) {
        table->copy_seconds = seconds;
        table->copy_bandwidth = bandwidth;
    }
    const bool on_host = test->entry->flags & ON_HOST;
    const double times_copy = on_host ? NAN : seconds / table->copy_seconds;
    const double times_floor = on_host ? NAN : table->copy_bandwidth / bandwidth;
    const phrase name = row_name(test->entry);
    if (!table->document) {
        printf("%-20s %11.5f %9.1f %8s %8s %9.2f  %s%s\n", name.text, 1e3 * seconds,
               1e-9 * bandwidth, ratio_phrase(times_copy).text, ratio_phrase(times_floor).text,
               1e3 * test->plan_seconds, candidate ? candidate : "-", is_chosen ? "" : " (forced)");
        fflush(stdout);
        return;
    }
    json_array_append_new(
        json_object_get(table->document, "rows"),
        json_pack("{s:s, s:s, s:I, s:o, s:b, s:f, s:f, s:I, s:o, s:o, s:o}", "name", name.text,
                  "operation", test->entry->name, "size", (json_int_t)test->entry->size,
                  "candidate", json_text(candidate), "chosen", is_chosen, "seconds", seconds,
                  "plan_seconds", test->plan_seconds, "bytes", (json_int_t)bytes, "gb_per_second",
                  json_number(1e-9 * bandwidth), "times_copy", json_number(times_copy),
                  "times_floor", json_number(times_floor)));
}

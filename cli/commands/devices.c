#include "shell/devices.h"
#include "shell/command.h"

static const command_option options[] = {
    {"json", NULL, "print a JSON list", INTO(json, OPTION_FLAG)},
    {0},
};

static void print_device(void *user, const sgm_device_info *info)
{
    (void)user;
    printf("%-12s ", phrase_of("%s", info->name).text);
    if (info->unavailable) {
        char reason[1024];
        snprintf(reason, sizeof reason, "%s", info->unavailable);
        make_printable(reason);
        printf("unavailable: %s\n", reason);
        return;
    }
    puts(phrase_of("%s", info->model).text);
    printf("%-12s %s, ", "", info->is_gpu ? "a GPU" : "runs on the CPU");
    if (info->units > 0)
        printf("%s, ", count_phrase(info->units, info->is_gpu ? "multiprocessor" : "thread").text);
    if (info->memory > 0)
        printf("%.1f GiB, ", (double)info->memory / (1 << 30));
    puts(info->has_float64 ? "float64" : "no float64");
    if (info->driver && *info->driver)
        puts(phrase_of("%-12s %s", "", info->driver).text);
}

static void add_device(void *list, const sgm_device_info *info)
{
    json_array_append_new(list, device_json(info));
}

static outcome run(const settings *asked)
{
    if (!asked->json) {
        sgm_device_list(print_device, NULL);
        return DONE;
    }
    json_t *list = json_array();
    sgm_device_list(add_device, list);
    return print_json(list);
}

const command devices_command = {
    .name = "devices",
    .usage = "",
    .summary = "list what --device can name",
    .details = "Lists the CPU's instruction sets and the GPUs, and says why a back end or a device "
               "is unavailable.",
    .example = "sigmill devices --json",
    .options = {options},
    .run = run,
};

/* The catalogue's C interface. tests/python compiles what it exports. */
#include "catalogue/call.h"
#include "device/program.h"
#include "support/examples.h"
#include "support/harness.h"

#include <stdlib.h>
#include <string.h>

static void export_forms(void *count, const sgm_kernel_info *info)
{
    assert_true(info->type_count > 0 && info->form_count > 0);
    assert_int_equal(info->summary[strlen(info->summary) - 1], '.');
    for (int i = 0; i < info->form_count; i++, ++*(int *)count) {
        const sgm_kernel_form *form = info->forms[i];
        sgm_kernel_source *source = NULL;
        assert_ok(sgm_kernel_export(info->name, "cuda", form->options, &source));
        assert_string_equal(source->entry, info->name);
        assert_int_equal(source->form->group_size, form->group_size);
        assert_int_equal(source->form->shared_bytes, form->shared_bytes);
        assert_true(source->groups > 0 && source->buffer_count >= 2);
        sgm_kernel_source_free(source);
    }
}

static void a_listed_form_is_exported_as_listed(void **state)
{
    (void)state;
    int count = 0;
    assert_ok(sgm_kernel_list(export_forms, &count));
    assert_true(count > 0);
}

static void the_source_is_what_a_device_compiles(void **state)
{
    (void)state;
    sgm_device *device = NULL;
    if (sgm_device_open("opencl", &device) != SGM_OK)
        absent("opencl", sgm_last_error());
    const sgm_examples *examples = examples_of("fir");
    sgm_kernel_options problem = sgm_example_problem(examples, 0);
    problem.channels = 2;
    problem.samples = 100;
    sgm_example_call call;
    assert_ok(sgm_example_prepare(device, examples, &problem, &call));
    assert_ok(sgm_example_run(device, &call));

    const sgm_kernel *ran = &device->programs->kernel;
    char *compiled = NULL;
    sgm_kernel_source *source = NULL;
    assert_ok(sgm_program_source(device->backend->prelude, ran, &compiled));
    assert_ok(sgm_kernel_export(ran->name, "opencl", &problem, &source));
    assert_string_equal(strstr(source->text, "*/\n\n") + 4, compiled);
    sgm_kernel_source_free(source);
    free(compiled);
    sgm_example_release(&call);
    sgm_device_close(device);
}

static sgm_kernel_form fir_form(int64_t taps, int64_t shared_limit)
{
    sgm_kernel_options options = SGM_KERNEL_DEFAULTS;
    options.sizes[0] = taps;
    options.shared_limit = shared_limit;
    sgm_kernel_source *source = NULL;
    assert_ok(sgm_kernel_export("fir_tiled", "hip", &options, &source));
    const sgm_kernel_form form = *source->form;
    sgm_kernel_source_free(source);
    return form;
}

static void the_figures_follow_the_problem(void **state)
{
    (void)state;
    /* A tap is two operations, and a float32 sample is read and written. */
    assert_true(fir_form(8, 0).operations_a_byte == 2);
    assert_false(fir_form(8, 0).bound_by_arithmetic);
    assert_true(fir_form(1000, 0).bound_by_arithmetic);
    assert_true(fir_form(1000, 0).shared_bytes > fir_form(8, 0).shared_bytes);
    assert_in_range(fir_form(8, 0).shared_bytes, 8001, 65536);
    assert_in_range(fir_form(8, 8000).shared_bytes, 1, 8000);
}

#define assert_no_export(name, target, status, words, ...)                             \
    do {                                                                               \
        const sgm_kernel_options asked = {.size = sizeof asked, __VA_ARGS__};          \
        sgm_kernel_source *none = NULL;                                                \
        assert_refused(sgm_kernel_export(name, target, &asked, &none), status, words); \
        assert_null(none);                                                             \
    } while (0)

static void what_cannot_be_exported_is_refused(void **state)
{
    (void)state;
    assert_no_export("fir", "cuda", SGM_ERROR_SYNTAX, "there are fft, fir_tiled, fir_direct");
    assert_no_export("fir_tiled", "wgsl", SGM_ERROR_SYNTAX, "not a target");
    assert_no_export(NULL, "cuda", SGM_ERROR_ARGUMENT, "`name` is NULL");
    assert_no_export("fir_tiled", "cuda", SGM_ERROR_SYNTAX, "it has fir", .operation = "phase");
    assert_no_export("fir_tiled", "metal", SGM_ERROR_UNSUPPORTED, "no float64", .type = SGM_F64);
    assert_no_export("fir_tiled", "cuda", SGM_ERROR_ARGUMENT, "int16", .type = SGM_I16);
    assert_no_export("fir_tiled", "cuda", SGM_ERROR_ARGUMENT, "type", .type = 99);
    assert_no_export("fir_tiled", "cuda", SGM_ERROR_UNSUPPORTED, "launches fir_direct",
                     .candidate = "direct");
    assert_no_export("fir_tiled", "metal", SGM_ERROR_UNSUPPORTED, "shared memory", .sizes = {9000});
    assert_no_export("fir_tiled", "cuda", SGM_ERROR_ARGUMENT, "channels is -1", .channels = -1);
    assert_no_export("fir_tiled", "cuda", SGM_ERROR_LIMIT, "one launch", .channels = 4096);
    assert_no_export("fir_tiled", "cuda", SGM_ERROR_ARGUMENT, "output's", .output_type = SGM_I8);
    assert_no_export("repack", "cuda", SGM_ERROR_ARGUMENT, "no sizes", .sizes = {3});
    assert_no_export("matmul_small", "cuda", SGM_ERROR_UNSUPPORTED, "1 to 16", .sizes = {17});
    assert_refused(sgm_kernel_list(NULL, NULL), SGM_ERROR_ARGUMENT, "`visit` is NULL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_listed_form_is_exported_as_listed),
        cmocka_unit_test(the_source_is_what_a_device_compiles),
        cmocka_unit_test(the_figures_follow_the_problem),
        cmocka_unit_test(what_cannot_be_exported_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The catalogue's forms compile for AMD's GPUs: for the one that an argument names, or else for one
 * with waves of 64 threads and one with waves of 32. The usual run takes a sample of each kernel's.
 */
#include "backends/cuda/hiprtc.h"
#include "support/harness.h"

#include <stdlib.h>
#include <string.h>

static void load_hiprtc(void)
{
    if (sgm_hiprtc_load(INT32_MAX) != SGM_OK)
        absent("hiprtc", sgm_last_error());
}

static void compile_forms(void *target, const sgm_kernel_info *info)
{
    for (int i = 0; i < info->form_count; i++) {
        if (i > 0 && !is_full_run() && !one_in(4))
            continue;
        sgm_kernel_source *source = NULL;
        sgm_blob binary = {0};
        assert_ok(sgm_kernel_export(info->name, "hip", info->forms[i]->options, &source));
        assert_ok(sgm_hiprtc_compile(source->text, source->entry, target, &binary));
        /* A code object's notes name its GPU, and the function that a launch looks up. */
        assert_non_null(memmem(binary.data, binary.size, target, strlen(target)));
        assert_non_null(memmem(binary.data, binary.size, source->entry, strlen(source->entry)));
        free(binary.data);
        sgm_kernel_source_free(source);
    }
}

static void the_forms_compile(void **state)
{
    load_hiprtc();
    assert_ok(sgm_kernel_list(compile_forms, *state));
}

/* The target has features, as the one that a device gives does. */
static void a_mistake_is_reported(void **state)
{
    (void)state;
    load_hiprtc();
    sgm_blob binary = {0};
    assert_refused(sgm_hiprtc_compile("__global__ void f() { unheard_of(); }", "f",
                                      "gfx90a:sramecc+:xnack-", &binary),
                   SGM_ERROR_DEVICE, "undeclared identifier 'unheard_of'");
    assert_ok(sgm_hiprtc_compile("__global__ void f() {}", "f", "gfx90a:sramecc+:xnack-", &binary));
    free(binary.data);
}

int main(int count, char **words)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mistake_is_reported),
        cmocka_unit_test_prestate(the_forms_compile, count > 1 ? words[1] : "gfx90a"),
        cmocka_unit_test_prestate(the_forms_compile, "gfx1100"),
    };
    const int used = count > 1 ? 2 : 3;
    return exit_status(_cmocka_run_group_tests("hiprtc", tests, (size_t)used, NULL, NULL), used);
}

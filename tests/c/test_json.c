/* The program's JSON documents when memory runs out. */
#include "shell/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static int allocations_left = -1;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-*) */
void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size);

void *__wrap_malloc(size_t size)
{
    return allocations_left-- == 0 ? NULL : __real_malloc(size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-*) */

static void a_document_is_whole_or_absent(void **state)
{
    (void)state;
    watch_json_memory();
    int refusals = 0;
    for (bool has_failed = true; has_failed; refusals++) {
        allocations_left = refusals;
        json_t *list = json_array();
        for (int i = 0; i < 10; i++)
            json_array_append_new(list, json_integer(i));
        json_t *document = json_pack("{s:o}", "list", list);
        json_object_set_new(document, "name", json_text("a"));
        char *text = dump_json(document, JSON_COMPACT);
        has_failed = allocations_left < 0;
        allocations_left = -1;
        if (has_failed)
            assert_null(text);
        else
            assert_string_equal(text, "{\"list\":[0,1,2,3,4,5,6,7,8,9],\"name\":\"a\"}");
        free(text);
    }
    assert_true(refusals > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_document_is_whole_or_absent)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* An output appears whole or not at all, and harms no other file. */
#include "io_files.h"

#include "base/sizes.h"
#include "io/output.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

typedef sgm_status opener(const char *, const sgm_recording *, bool, sgm_output **);

static opener *const openers[] = {sgm_output_open, sgm_output_open_named};

static void assert_holds(const char *path, const char *text)
{
    char bytes[64] = "";
    get_file(path, bytes, sizeof bytes - 1);
    assert_string_equal(bytes, text);
}

static sgm_output *start_text(opener *open_output, const char *path, bool overwrite)
{
    sgm_output *output = NULL;
    assert_ok(open_output(path, NULL, overwrite, &output));
    assert_ok(sgm_output_write(output, "ne", 2));
    assert_ok(sgm_output_write(output, "w", 1));
    return output;
}

static void a_file_appears_when_finished(void **state)
{
    const mode_t mask = umask(027);
    for (int i = 0; i < SGM_COUNT_OF(openers); i++) {
        sgm_output_close(start_text(openers[i], "a", false));
        assert_int_equal(visit_files(false), 0);
        sgm_output *output = start_text(openers[i], "a", false);
        assert_int_equal(access("a", F_OK), -1);
        assert_int_equal(chdir("/"), 0);
        assert_ok(sgm_output_finish(output));
        assert_int_equal(chdir(*state), 0);
        assert_refused(sgm_output_write(output, "x", 1), SGM_ERROR_ARGUMENT, "is finished");
        sgm_output_close(output);
        assert_holds("a", "new");
        assert_int_equal(facts_of("a").st_mode & 0777, 0640);
        assert_int_equal(visit_files(true), 1);
    }
    umask(mask);
}

static void an_existing_file_needs_overwrite(void **state)
{
    (void)state;
    for (int i = 0; i < SGM_COUNT_OF(openers); i++) {
        sgm_output *output = start_text(openers[i], "a", false);
        put_file("a", "old", 3);
        assert_refused(sgm_output_finish(output), SGM_ERROR_EXISTS, "a: exists already");
        sgm_output_close(output);
        assert_refused(openers[i]("a", NULL, false, &output), SGM_ERROR_EXISTS, "--force");

        assert_int_equal(chmod("a", 0600) | symlink("a", "link"), 0);
        output = start_text(openers[i], "link", true);
        assert_holds("a", "old");
        assert_ok(sgm_output_finish(output));
        sgm_output_close(output);
        assert_holds("a", "new");
        assert_int_equal(facts_of("a").st_mode & 0777, 0600);
        assert_true(S_ISLNK(facts_of("link").st_mode));
        assert_int_equal(visit_files(true), 2);
    }
}

static void the_source_is_safe_under_any_name(void **state)
{
    (void)state;
    put_noise("a.wav", SGM_I16, 1, 10);
    assert_int_equal(link("a.wav", "hard.wav") | symlink("a.wav", "soft.wav"), 0);
    sgm_recording *source = open_file("a.wav", SGM_I16, 1);
    sgm_writer_options options = SGM_WRITER_DEFAULTS;
    options.source = source;
    options.overwrite = true;
    const char *const names[] = {"a.wav", "./a.wav", "hard.wav", "soft.wav"};
    for (int i = 0; i < SGM_COUNT_OF(names); i++) {
        sgm_writer *writer = NULL;
        assert_refused(
            sgm_writer_open(names[i], sgm_recording_signal(source), 10, &options, &writer),
            SGM_ERROR_ARGUMENT, "is the input");
    }
    sgm_recording_close(source);
}

static void bad_names_are_refused_at_once(void **state)
{
    (void)state;
    sgm_output *output = NULL;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_refused(sgm_output_open("pipe", NULL, true, &output), SGM_ERROR_FILE, "is a pipe");
    assert_refused(sgm_output_open(".", NULL, true, &output), SGM_ERROR_FILE, "is a directory");
    assert_refused(sgm_output_open("no/a", NULL, true, &output), SGM_ERROR_FILE, "does not exist");
    assert_refused(sgm_output_open("pipe/a", NULL, true, &output), SGM_ERROR_FILE, "cannot create");
    assert_refused(sgm_output_open("", NULL, true, &output), SGM_ERROR_ARGUMENT, "name is empty");
}

static void a_kill_leaves_the_old_file(void **state)
{
    (void)state;
    put_file("a", "old", 3);
    const pid_t child = fork();
    if (child == 0) {
        sgm_output *output = NULL;
        if (sgm_output_open("a", NULL, true, &output) != SGM_OK ||
            sgm_output_write(output, "new", 3) != SGM_OK)
            _exit(1);
        raise(SIGKILL);
    }
    int result = 0;
    assert_int_equal(waitpid(child, &result, 0), child);
    assert_true(WIFSIGNALED(result));
    assert_holds("a", "old");

    sgm_output *probe = start_text(sgm_output_open, "b", false);
    const bool has_nameless_files = !probe->temporary;
    sgm_output_close(probe);
    assert_int_equal(visit_files(false), has_nameless_files ? 1 : 2);
}

static const char *const paths[] = {"a.npy",  "a.dat", "a.wav", "a.flac",
                                    "a.aiff", "a.w64", "a.caf"};

/* The last byte is the hardest: an encoder writes it while it closes. */
static void a_file_that_lacks_one_byte_is_not_finished(void **state)
{
    (void)state;
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    const sgm_array noise = make_noise(SGM_I16, 2, 1000);
    for (int i = 0; i < SGM_COUNT_OF(paths); i++) {
        put_noise(paths[i], SGM_I16, 2, 1000);
        const struct rlimit tight = {(rlim_t)facts_of(paths[i]).st_size - 1, usual.rlim_max};
        visit_files(true);
        sgm_writer *writer = NULL;
        assert_ok(start_file(paths[i], &noise, &writer));
        setrlimit(RLIMIT_FSIZE, &tight);
        sgm_status status = sgm_writer_write(writer, &noise);
        if (status == SGM_OK)
            status = sgm_writer_finish(writer);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_refused(status, SGM_ERROR_FILE, "cannot write it");
        assert_refused(sgm_writer_finish(writer), SGM_ERROR_ARGUMENT, "a write failed");
        sgm_writer_close(writer);
        assert_int_equal(visit_files(false), 0);
    }
    free(noise.data);
}

static void a_full_disk_is_named(void **state)
{
    (void)state;
    const int full = open("/dev/full", O_WRONLY);
    if (full < 0)
        skip();
    sgm_output *output = start_text(sgm_output_open, "a", false);
    assert_int_equal(dup2(full, output->descriptor), output->descriptor);
    close(full);
    assert_refused(sgm_output_write(output, "x", 1), SGM_ERROR_FILE, "a: the disk is full");
    assert_refused(sgm_output_finish(output), SGM_ERROR_FILE, "is not whole");
    sgm_output_close(output);
    assert_int_equal(visit_files(false), 0);
}

static void a_writer_takes_exactly_its_length(void **state)
{
    (void)state;
    const sgm_array noise = make_noise(SGM_I16, 2, 10);
    const sgm_array part = sgm_slice(noise, 1, 0, 6);
    sgm_writer *writer = NULL;
    assert_ok(start_file("a.wav", &noise, &writer));
    assert_ok(sgm_writer_write(writer, &part));
    assert_refused(sgm_writer_write(writer, &part), SGM_ERROR_ARGUMENT, "only 4");
    assert_refused(sgm_writer_finish(writer), SGM_ERROR_ARGUMENT, "has 6 of its 10 samples");
    sgm_writer_close(writer);
    assert_int_equal(visit_files(false), 0);
    free(noise.data);
}

static sgm_status finish_pair(bool overwrite, void (*meddle)(void))
{
    sgm_output *samples = NULL;
    sgm_output *header = NULL;
    assert_ok(sgm_output_open("a.bin", NULL, overwrite, &samples));
    assert_ok(sgm_output_open("a.meta", NULL, overwrite, &header));
    meddle();
    const sgm_status status = sgm_output_finish_together((sgm_output *[]){samples, header}, 2);
    sgm_output_close(samples);
    sgm_output_close(header);
    return status;
}

static void take_the_headers_name(void)
{
    put_file("a.meta", "old", 3);
}

static void block_the_samples_name(void)
{
    assert_int_equal(mkdir("a.bin", 0700), 0);
}

static void a_pair_is_named_whole_or_not_at_all(void **state)
{
    (void)state;
    assert_refused(finish_pair(false, take_the_headers_name), SGM_ERROR_EXISTS, "a.meta");
    assert_int_equal(visit_files(false), 1);
    assert_refused(finish_pair(true, block_the_samples_name), SGM_ERROR_FILE, "a.bin");
    assert_int_equal(visit_files(false), 2);
    assert_int_equal(facts_of("a.meta").st_size, 3);
}

typedef struct reports {
    int count, most;
    double last;
} reports;

static bool count_report(void *user, double fraction)
{
    reports *own = user;
    assert_true(fraction >= own->last && fraction <= 1);
    own->last = fraction;
    return ++own->count < own->most;
}

static sgm_status write_edf(reports *seen)
{
    const int64_t length = SGM_MIB;
    sgm_signal *signal = NULL;
    assert_ok(sgm_signal_create(SGM_F32, 1, length, 256, &signal));
    sgm_writer_options options = SGM_WRITER_DEFAULTS;
    options.progress = count_report;
    options.user = seen;
    sgm_writer *writer = NULL;
    assert_ok(sgm_writer_open("a.edf", signal, length, &options, &writer));
    const sgm_array zeros = sgm_planar(calloc(length, sizeof(float)), SGM_F32, 1, length);
    assert_ok(sgm_writer_write(writer, &zeros));
    const sgm_status status = sgm_writer_finish(writer);
    sgm_writer_close(writer);
    sgm_signal_free(signal);
    free(zeros.data);
    return status;
}

static void a_last_pass_reports_and_can_be_cancelled(void **state)
{
    (void)state;
    assert_refused(write_edf(&(reports){.most = 3}), SGM_ERROR_CANCELLED, "cancelled");
    assert_int_equal(visit_files(false), 0);
    reports seen = {.most = 1000};
    assert_ok(write_edf(&seen));
    assert_true(seen.last > 0.9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        file_test(a_file_appears_when_finished),
        file_test(an_existing_file_needs_overwrite),
        file_test(the_source_is_safe_under_any_name),
        file_test(bad_names_are_refused_at_once),
        file_test(a_kill_leaves_the_old_file),
        file_test(a_file_that_lacks_one_byte_is_not_finished),
        file_test(a_full_disk_is_named),
        file_test(a_writer_takes_exactly_its_length),
        file_test(a_pair_is_named_whole_or_not_at_all),
        file_test(a_last_pass_reports_and_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

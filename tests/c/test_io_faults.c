/* Reading and writing each format, when an allocation fails. */
#include "faults/sweep.h"
#include "io_files.h"

#include <fcntl.h>

enum {
    CHANNELS = 2,
    SAMPLES = 2000,
};

static const char meta[] =
    "appVersion=20230815\nfileCreateTime=2024-03-09T14:05:00\nfileSizeBytes=8000\nfirstSample=0\n"
    "imAiRangeMax=0.6\nimDatPrb_type=0\nimMaxInt=512\nimSampRate=1000\nnSavedChans=2\n"
    "snsApLfSy=1,0,1\nacqApLfSy=2,2,1\nsnsSaveChanSubset=0,4\ntypeThis=imec\n"
    "~imroTbl=(0,2)(0 0 0 500 250 1)(1 0 0 500 250 1)\n~snsChanMap=(2,2,1)(AP0;0:0)(SY0;4:4)\n"
    "~snsGeomMap=(PRB_1_4_0480_1,1,0,70)(0:27:0:1)\n";

static void put_text(const char *path, const char *text)
{
    put_file(path, text, strlen(text));
}

static void witness_signal(const sgm_signal *signal)
{
    const double facts[] = {sgm_signal_rate(signal), sgm_signal_centre(signal)};
    witness(facts, sizeof facts);
    witness_text(sgm_signal_history(signal));
    for (int64_t c = 0; c < sgm_signal_channels(signal); c++) {
        const sgm_channel *channel = sgm_signal_channel(signal, c);
        witness_text(channel->name);
        witness_text(channel->unit);
        witness(&channel->gain, sizeof channel->gain);
        witness(channel->position, sizeof channel->position);
    }
}

static void witness_facts(sgm_recording *recording)
{
    const sgm_annotation *annotations = NULL;
    const sgm_gap *gaps = NULL;
    int64_t count = 0;
    STEP(sgm_recording_annotations(recording, &annotations, &count));
    for (int64_t i = 0; is_going() && i < count; i++)
        witness_text(annotations[i].text);
    STEP(sgm_recording_gaps(recording, &gaps, &count));
    witness(gaps, (size_t)count * sizeof *gaps);
    witness_signal(sgm_recording_signal(recording));
    witness_text(sgm_recording_start_time(recording));
    const char *key = NULL;
    const char *value = NULL;
    for (int i = 0; sgm_recording_detail(recording, i, &key, &value); i++)
        witness_text(value);
    for (int i = 0; sgm_recording_warning(recording, i); i++)
        witness_text(sgm_recording_warning(recording, i));
}

static sgm_array room_for(const sgm_signal *signal, sgm_layout layout)
{
    return with_zeros((layout == SGM_PLANAR ? sgm_planar : sgm_interleaved)(
        NULL, sgm_signal_type(signal), sgm_signal_channels(signal), sgm_signal_length(signal)));
}

/* In both layouts, and then its last channel alone. Closes it. */
static void read_all(sgm_recording *recording)
{
    if (is_going())
        witness_facts(recording);
    for (int i = 0; i < 3 && is_going(); i++) {
        const sgm_array block = room_for(sgm_recording_signal(recording), i % 2);
        STEP(sgm_recording_read(recording, 0, &block));
        witness_array(&block);
        if (i == 1)
            STEP(sgm_recording_select(recording, &(int64_t){block.size[0] - 1}, 1));
    }
    sgm_recording_close(recording);
}

static void read_file(sgm_device *device, const void *path)
{
    (void)device;
    sgm_recording_options options = options_for(strchr(path, '/') ? "" : path, SGM_I16, CHANNELS);
    sgm_recording *recording = NULL;
    STEP(sgm_recording_open(path, &options, &recording));
    read_all(recording);
}

typedef struct copy {
    const char *from, *to;
} copy;

/* Reads back what was written, and checks that a failure leaves no file at all. */
static void copy_file(sgm_device *device, const void *subject)
{
    const copy *own = subject;
    const int files_before = visit_files(false);
    const sgm_annotation notes[] = {{0.25, 0, "first"}, {1, 0.5, "second"}};
    sgm_recording *source = NULL;
    sgm_writer *writer = NULL;
    STEP(sgm_recording_open(own->from, NULL, &source));
    if (is_going()) {
        const sgm_signal *signal = sgm_recording_signal(source);
        const sgm_writer_options options = {sizeof options, .source = source, .annotations = notes,
                                            .annotation_count = 2};
        STEP(sgm_writer_open(own->to, signal, sgm_signal_length(signal), &options, &writer));
    }
    if (is_going()) {
        const sgm_array block = with_noise(room_for(sgm_writer_signal(writer), SGM_PLANAR));
        LAST_CHANCE(sgm_writer_write(writer, &block));
        LAST_CHANCE(sgm_writer_finish(writer));
    }
    sgm_writer_close(writer);
    sgm_recording_close(source);
    if (!is_going() && visit_files(false) != files_before)
        complain("a file was left behind");
    read_file(device, own->to);
    visit_files(true);
}

/* The sources lie in the folder above, and the outputs in an empty one. */
static void each_format_that_is_written(void **state)
{
    static const copy all[] = {
        {"../in.wav", "a.npy"},   {"../in.wav", "a.wav"},     {"../in.wav", "a.flac"},
        {"../in.wav", "a.ogg"},   {"../in.wav", "a.dat"},     {"../in.wav", "a.edf"},
        {"../in.edf", "a.bdf"},   {"../few.wav", "a.csv"},    {"../in.wav", "a.sigmf-meta"},
        {"../in.sigmf", "a.cu8"}, {"../in.sigmf", "a.sigmf"}, {"../in.ap.bin", "a.ap.bin"},
    };
    enter_scratch_folder();
    put_noise("in.wav", SGM_I16, CHANNELS, SAMPLES);
    put_noise("few.wav", SGM_I16, CHANNELS, 10);
    put_noise("in.sigmf", SGM_C64, 1, SAMPLES);
    put_noise("in.ap.bin", SGM_I16, CHANNELS, SAMPLES);
    put_text("in.ap.meta", meta);
    sgm_signal *signal = NULL;
    sgm_writer *writer = NULL;
    assert_ok(sgm_signal_create(SGM_F32, CHANNELS, SAMPLES, 1000, &signal));
    assert_ok(sgm_writer_open("in.edf", signal, SAMPLES, NULL, &writer));
    const sgm_array block = with_noise(room_for(sgm_writer_signal(writer), SGM_PLANAR));
    assert_ok(sgm_writer_write(writer, &block));
    assert_ok(sgm_writer_finish(writer));
    sgm_writer_close(writer);
    sgm_signal_free(signal);
    assert_int_equal(mkdir("out", S_IRWXU) | chdir("out"), 0);
    for (int i = 0; i < SGM_COUNT_OF(all); i++)
        sweep(*state, copy_file, &all[i], "%s", all[i].to);
    leave_scratch_folder();
    finish_sweeps();
}

static void put_column(const char *path, const char *type, const void *values, size_t size)
{
    char file[256] = "\x93NUMPY\x01\x00\x76";
    char header[119];
    snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': (3,), }",
             type);
    snprintf(file + 10, sizeof file - 10, "%-117s\n", header);
    memcpy(file + 128, values, size);
    put_file(path, file, 128 + size);
}

static void put_open_ephys(void)
{
    static const char *const folders[] = {"oe", "oe/continuous", "oe/continuous/a", "oe/events",
                                          "oe/events/a"};
    for (int i = 0; i < SGM_COUNT_OF(folders); i++)
        assert_int_equal(mkdir(folders[i], S_IRWXU), 0);
    put_text("oe/structure.oebin",
             "{\"GUI version\": \"0.6.7\", \"continuous\": [{\"folder_name\": \"a/\", "
             "\"sample_rate\": 1000, \"source_processor_name\": \"A board with a long name\", "
             "\"channels\": [{\"channel_name\": \"CH1\", \"bit_volts\": 0.195}]}], "
             "\"events\": [{\"folder_name\": \"a/\", \"type\": \"int16\"}]}");
    put_text("oe/sync_messages.txt",
             "Software Time (milliseconds since midnight Jan 1st 1970 UTC): 1700000000000\n");
    put_text("oe/continuous/a/continuous.dat", "aabbcc");
    const int64_t numbers[] = {10, 11, 20};
    put_column("oe/continuous/a/sample_numbers.npy", "<i8", numbers, sizeof numbers);
    put_column("oe/events/a/sample_numbers.npy", "<i8", numbers, sizeof numbers);
    put_column("oe/events/a/states.npy", "<i2", (const int16_t[]){1, -1, 2}, 3 * sizeof(int16_t));
}

static void files_of_other_programs(void **state)
{
    static const char *const paths[] = {
        ".",      "oe/continuous/a/continuous.dat", "log.csv", "spaced.txt", "radio.sigmf-meta",
        "cut.wav"};
    enter_scratch_folder();
    put_open_ephys();
    put_text("log.csv", "# Device: a logger\ntime;\"speed (m/s)\";state;load\n"
                        "2024-03-09 14:05:00;1,5;on;3\n2024-03-09 14:05:01;;off;4\n"
                        "2024-03-09 14:05:02;2,5;\"on\";5\n2024-03-09 14:05:09;3,5;on;\n");
    put_text("spaced.txt", "a  b\n1  2\n3  4\n");
    put_text("radio.sigmf-data", "aabbccdd");
    put_text("radio.sigmf-meta",
             "{\"global\": {\"core:datatype\": \"cu8\", \"core:version\": \"1.0.0\", "
             "\"core:sample_rate\": 8, \"core:author\": \"someone\"}, \"captures\": ["
             "{\"core:sample_start\": 0, \"core:frequency\": 1e6}, {\"core:sample_start\": 2, "
             "\"core:frequency\": 2e6, \"core:global_index\": 9}], \"annotations\": ["
             "{\"core:sample_start\": 1, \"core:label\": \"a burst\"}]}");
    put_noise("cut.wav", SGM_I16, CHANNELS, SAMPLES);
    assert_int_equal(truncate("cut.wav", 1001), 0);
    for (int i = 0; i < SGM_COUNT_OF(paths); i++)
        sweep(*state, read_file, paths[i], "%s", paths[i]);
    leave_scratch_folder();
    finish_sweeps();
}

/* A file stands in for each end of the pipe. */
static void through_a_pipe(sgm_device *device, const void *format)
{
    (void)device;
    const sgm_array block = with_noise(sgm_planar(NULL, SGM_F32, CHANNELS, 10));
    const int file = open("pipe", O_RDWR | O_CREAT | O_TRUNC, S_IRWXU);
    sgm_signal *signal = NULL;
    sgm_writer *writer = NULL;
    STEP(sgm_signal_create(SGM_F32, CHANNELS, 10, 1000, &signal));
    LAST_CHANCE(sgm_writer_open_pipe(file, "-", format, signal, 10, NULL, &writer));
    LAST_CHANCE(sgm_writer_write(writer, &block));
    LAST_CHANCE(sgm_writer_finish(writer));
    sgm_writer_close(writer);
    sgm_signal_free(signal);

    sgm_recording_options options = options_for(*(char *)format == 'r' ? ".dat" : "", SGM_F32, 2);
    options.separator = strcmp(format, "csv") == 0 ? "comma" : NULL;
    sgm_recording *recording = NULL;
    STEP((lseek(file, 0, SEEK_SET), sgm_recording_open_pipe(file, "-", &options, &recording)));
    LAST_CHANCE(sgm_recording_spool(recording));
    read_all(recording);
    close(file);
}

static void write_and_copy_fcs(sgm_device *device, const void *subject)
{
    (void)subject;
    const sgm_array events = with_noise(sgm_planar(NULL, SGM_F32, CHANNELS, 100));
    const sgm_fcs_keyword keywords[] = {
        {"$P1N", "A"}, {"$P2N", "B"}, {"$P2S", "CD4"}, {"$SPILLOVER", "2,A,B,1,0.1,0.2,1"}};
    const uint8_t good[100] = {1, 0, 1, 1};
    sgm_output *outputs[3] = {NULL, NULL, NULL};
    sgm_recording *recording = NULL;
    const sgm_fcs_header *header = NULL;
    STEP(sgm_output_open("a.fcs", NULL, true, &outputs[0]));
    LAST_CHANCE(sgm_fcs_write(outputs[0], &events, keywords, SGM_COUNT_OF(keywords)));
    LAST_CHANCE(sgm_output_finish(outputs[0]));
    STEP(sgm_recording_open("a.fcs", NULL, &recording));
    STEP(sgm_fcs_describe(recording, &header));
    if (is_going())
        witness(&header->spillover_count, sizeof header->spillover_count);
    STEP(sgm_output_open("b.fcs", recording, true, &outputs[1]));
    LAST_CHANCE(sgm_fcs_copy(outputs[1], recording, good, keywords, 1));
    LAST_CHANCE(sgm_output_finish(outputs[1]));
    STEP(sgm_output_open("b.npy", recording, true, &outputs[2]));
    LAST_CHANCE(sgm_output_write_npy(outputs[2], &events));
    LAST_CHANCE(sgm_output_finish(outputs[2]));
    for (int i = 0; i < SGM_COUNT_OF(outputs); i++)
        sgm_output_close(outputs[i]);
    sgm_recording_close(recording);
    read_file(device, "b.fcs");
    read_file(device, "b.npy");
    visit_files(true);
}

static void pipes_and_fcs(void **state)
{
    static const char *const formats[] = {"raw", "wav", "csv"};
    enter_scratch_folder();
    for (int i = 0; i < SGM_COUNT_OF(formats); i++)
        sweep(*state, through_a_pipe, formats[i], "a pipe of %s", formats[i]);
    sweep(*state, write_and_copy_fcs, NULL, "FCS");
    leave_scratch_folder();
    finish_sweeps();
}

static int open_cpu(void **state)
{
    return sgm_device_open("cpu", (sgm_device **)state) != SGM_OK;
}

static int close_cpu(void **state)
{
    sgm_device_close(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format_that_is_written),
        cmocka_unit_test(files_of_other_programs),
        cmocka_unit_test(pipes_and_fcs),
    };
    return cmocka_run_group_tests(tests, open_cpu, close_cpu);
}

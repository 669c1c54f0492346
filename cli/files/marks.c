#include "files/marks.h"

double mark_end(time_mark own)
{
    return own.text ? own.onset + own.duration : own.onset;
}

bool is_mark_within(time_mark own, double from, double to)
{
    return own.onset <= to && (own.onset >= from || mark_end(own) > from);
}

time_marks read_marks(input *source, double from, double to)
{
    const sgm_annotation *notes = NULL;
    const sgm_gap *gaps = NULL;
    int64_t note_count = 0;
    int64_t gap_count = 0;
    if (sgm_recording_annotations(source->recording, &notes, &note_count) != SGM_OK ||
        sgm_recording_gaps(source->recording, &gaps, &gap_count) != SGM_OK) {
        warning("annotations are not shown: %s", sgm_last_error());
        return (time_marks){0};
    }
    show_warnings(source);
    time_marks marks = {.list = allocate(note_count + gap_count, sizeof *marks.list)};
    for (int64_t i = 0, j = 0; marks.list && (i < note_count || j < gap_count);) {
        const bool is_gap = j < gap_count && (i == note_count || gaps[j].onset <= notes[i].onset);
        const time_mark next = is_gap
                                   ? (time_mark){gaps[j].onset, gaps[j].duration, NULL}
                                   : (time_mark){notes[i].onset, notes[i].duration, notes[i].text};
        *(is_gap ? &j : &i) += 1;
        if (is_mark_within(next, from, to)) {
            marks.list[marks.count++] = next;
            marks.gap_count += is_gap;
        }
    }
    return marks;
}

phrase marks_phrase(const time_marks *marks)
{
    const phrase notes = count_phrase(marks->count - marks->gap_count, "annotation");
    const phrase gaps = count_phrase(marks->gap_count, "gap");
    if (marks->gap_count == 0)
        return notes;
    return marks->gap_count == marks->count ? gaps : phrase_of("%s, %s", notes.text, gaps.text);
}

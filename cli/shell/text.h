/* Text for people and for JSON. Names come from files, so they may hold any bytes. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include "shell/report.h"

#include <jansson.h>

/* A line short enough to return by value. Longer text is cut. */
typedef struct phrase {
    char text[256];
} phrase;

/* Puts '?' in place of each byte of a control character, and of what is not UTF-8. */
void make_printable(char *text);

/* Formats as printf does, and makes the result printable. */
phrase phrase_of(const char *format, ...) FORMATS(1, 2);

/* "12.5 ms", "3.20 s", "4 min 05 s", "2 h 10 min". */
phrase duration_phrase(double seconds);

/* "250 Hz", "30 kHz", "2.4 MHz". */
phrase rate_phrase(double rate);

/* "512 B", "1.25 MB". */
phrase bytes_phrase(int64_t bytes);

/* "1 channel", "4 channels". */
phrase count_phrase(int64_t count, const char *noun);

/* Whether the path ends in `extension`, such as ".npy", in either case. */
bool has_extension(const char *path, const char *extension);

/* Whether the path is "-", which stands for the standard input or output. */
bool is_pipe(const char *path);

/* What messages call the output at that path. */
const char *output_name(const char *path);

/* Whether a byte of UTF-8 lies inside a character, and not at its start. */
bool is_continuation(char byte);

/* The characters in printable text, which is the room that it takes on a terminal. */
int text_length(const char *text);

/* Call it before any use of Jansson. Documents are then built without checks, and one that lost
 * a part for lack of memory is not dumped. */
void watch_json_memory(void);

/* A JSON string with '?' for each byte that is not UTF-8, or null for NULL. */
json_t *json_text(const char *text);

/* A JSON number, or null if it is not finite. */
json_t *json_number(double value);

/* Frees the document, and gives its text to free(); NULL if memory ran out since the last dump. */
char *dump_json(json_t *document, size_t flags);

/* Prints the document on the standard output, and frees it. */
outcome print_json(json_t *document);

#endif

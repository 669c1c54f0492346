#include "shell/draft.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Enough for a number, so that most texts are formatted only once. */
    USUAL_SIZE = 64
};

/* For that many more bytes, and a terminator. */
static bool make_room(draft *own, size_t size)
{
    if (!own->is_spoilt && own->size + size >= own->room) {
        const size_t room = 2 * own->room + size + 1;
        char *text = realloc(own->text, room);
        own->is_spoilt = !text;
        if (text) {
            own->text = text;
            own->room = room;
        }
    }
    return !own->is_spoilt;
}

void add_bytes(draft *own, const char *bytes, size_t size)
{
    if (!make_room(own, size))
        return;
    memcpy(own->text + own->size, bytes, size);
    own->size += size;
}

void add_text(draft *own, const char *text)
{
    add_bytes(own, text, strlen(text));
}

void add_formatted(draft *own, const char *format, ...)
{
    for (int size = USUAL_SIZE; make_room(own, (size_t)size);) {
        va_list arguments;
        va_start(arguments, format);
        size = vsnprintf(own->text + own->size, own->room - own->size, format, arguments);
        va_end(arguments);
        own->is_spoilt = size < 0;
        if (size >= 0 && own->size + (size_t)size < own->room) {
            own->size += (size_t)size;
            return;
        }
    }
}

char *take_text(draft *own)
{
    add_bytes(own, "", 1);
    if (own->is_spoilt) {
        free(own->text);
        return NULL;
    }
    own->size--;
    return own->text;
}

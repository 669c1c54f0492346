/* A picture being drawn, and the text and lines that every kind of plot is made of. */
#ifndef CLI_CANVAS_H
#define CLI_CANVAS_H

#include "shell/text.h"
#include "sigmill/output.h"

#include <cairo.h>

typedef enum picture_format {
    FORMAT_PNG,
    FORMAT_SVG,
    FORMAT_PDF,
} picture_format;

/* In pixels, or in points for SVG and PDF; y grows downwards. */
typedef struct box {
    double left, top, width, height;
} box;

typedef struct colour {
    double red, green, blue;
} colour;

extern const colour paper, ink, faint_ink, rule_colour, grid_colour, gap_colour;

enum {
    TITLE_FONT = 16,
    LABEL_FONT = 12,
    SMALL_FONT = 10
};

/* Where a text's anchor lies along it. */
#define ALIGN_LEFT 0.0
#define ALIGN_CENTRE 0.5
#define ALIGN_RIGHT 1.0

typedef struct text_style {
    double size;
    colour paint;
    double align;
    double room; /* longer text ends in an ellipsis; 0 for no limit */
} text_style;

/* Tells the format from the path's extension. */
outcome picture_format_of(const char *path, picture_format *format);

/* Calls `draw` on a white page, and writes the page to `output`. */
outcome draw_picture(sgm_output *output, picture_format format, box page,
                     outcome (*draw)(cairo_t *pen, box page, const void *subject),
                     const void *subject);

void set_colour(cairo_t *pen, colour paint);
void fill_box(cairo_t *pen, box area, colour paint);

/* Sharp lines, one pixel wide. */
void draw_horizontal(cairo_t *pen, double left, double right, double y, colour paint);
void draw_vertical(cairo_t *pen, double x, double top, double bottom, colour paint);

double text_width(cairo_t *pen, phrase words, double size);

/* `y` is the middle of the line. */
void draw_text(cairo_t *pen, phrase words, double x, double y, text_style style);

/* Text that reads upwards. */
void draw_upright_text(cairo_t *pen, phrase words, double x, double y, text_style style);

/* Stretches an image of `columns` by `rows` over the area, with sharp pixels. */
outcome draw_image(cairo_t *pen, box area, int columns, int rows,
                   colour (*pixel)(const void *subject, int x, int y), const void *subject);

#endif

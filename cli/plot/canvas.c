#include "plot/canvas.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <math.h>
#include <string.h>

const colour paper = {1, 1, 1};
const colour ink = {0.11, 0.13, 0.17};
const colour faint_ink = {0.38, 0.41, 0.46};
const colour rule_colour = {0.66, 0.69, 0.73};
const colour grid_colour = {0.91, 0.92, 0.94};
const colour gap_colour = {0.99, 0.90, 0.89};

/* Cairo writes SVG and PDF a few bytes at a time, and each write to an output is a system call. */
typedef struct sink {
    sgm_output *output;
    sgm_status status;
    size_t used;
    unsigned char bytes[1 << 16];
} sink;

static void drain(sink *file)
{
    if (file->status == SGM_OK)
        file->status = sgm_output_write(file->output, file->bytes, file->used);
    file->used = 0;
}

static cairo_status_t write_bytes(void *user, const unsigned char *bytes, unsigned int count)
{
    sink *file = user;
    for (unsigned int i = 0; i < count; i++) {
        if (file->used == sizeof file->bytes)
            drain(file);
        file->bytes[file->used++] = bytes[i];
    }
    return file->status == SGM_OK ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
}

outcome picture_format_of(const char *path, picture_format *format)
{
    static const char *const extensions[] = {
        [FORMAT_PNG] = ".png", [FORMAT_SVG] = ".svg", [FORMAT_PDF] = ".pdf"};
    for (int i = 0; i < COUNT_OF(extensions); i++) {
        if (has_extension(path, extensions[i])) {
            *format = (picture_format)i;
            return DONE;
        }
    }
    return misuse("%s: the name says no picture format; end it in .png, .svg or .pdf", path);
}

static cairo_surface_t *create_surface(picture_format format, box page, sink *file)
{
    if (format == FORMAT_SVG)
        return cairo_svg_surface_create_for_stream(write_bytes, file, page.width, page.height);
    if (format == FORMAT_PDF)
        return cairo_pdf_surface_create_for_stream(write_bytes, file, page.width, page.height);
    return cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)page.width, (int)page.height);
}

static cairo_t *create_pen(cairo_surface_t *surface, box page)
{
    cairo_t *pen = cairo_create(surface);
    /* Grey edges, since a file does not know the screen that will show it. */
    cairo_font_options_t *font = cairo_font_options_create();
    cairo_font_options_set_antialias(font, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(font, CAIRO_HINT_STYLE_SLIGHT);
    cairo_set_font_options(pen, font);
    cairo_font_options_destroy(font);
    cairo_select_font_face(pen, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    fill_box(pen, page, paper);
    return pen;
}

static outcome write_page(cairo_t *pen, picture_format format, sink *file)
{
    cairo_surface_t *surface = cairo_get_target(pen);
    cairo_status_t status = cairo_status(pen);
    if (status == CAIRO_STATUS_SUCCESS && format == FORMAT_PNG)
        status = cairo_surface_write_to_png_stream(surface, write_bytes, file);
    cairo_surface_finish(surface);
    if (status == CAIRO_STATUS_SUCCESS)
        status = cairo_surface_status(surface);
    drain(file);
    TRY(check(file->status));
    if (status != CAIRO_STATUS_SUCCESS)
        return fail("cannot draw the picture: %s; try a smaller --width or --height",
                    cairo_status_to_string(status));
    return DONE;
}

outcome draw_picture(sgm_output *output, picture_format format, box page,
                     outcome (*draw)(cairo_t *pen, box page, const void *subject),
                     const void *subject)
{
    sink file = {.output = output};
    cairo_surface_t *surface = create_surface(format, page, &file);
    cairo_t *pen = create_pen(surface, page);
    outcome result = draw(pen, page, subject);
    if (result == DONE)
        result = write_page(pen, format, &file);
    cairo_destroy(pen);
    cairo_surface_destroy(surface);
    return result;
}

void set_colour(cairo_t *pen, colour paint)
{
    cairo_set_source_rgb(pen, paint.red, paint.green, paint.blue);
}

void fill_box(cairo_t *pen, box area, colour paint)
{
    set_colour(pen, paint);
    cairo_rectangle(pen, area.left, area.top, area.width, area.height);
    cairo_fill(pen);
}

void draw_horizontal(cairo_t *pen, double left, double right, double y, colour paint)
{
    fill_box(pen, (box){left, floor(y), right - left, 1}, paint);
}

void draw_vertical(cairo_t *pen, double x, double top, double bottom, colour paint)
{
    fill_box(pen, (box){floor(x), top, 1, bottom - top}, paint);
}

double text_width(cairo_t *pen, phrase words, double size)
{
    cairo_text_extents_t extents;
    cairo_set_font_size(pen, size);
    cairo_text_extents(pen, words.text, &extents);
    return extents.x_advance;
}

static phrase shorten(cairo_t *pen, phrase words, text_style style)
{
    phrase shown = words;
    int length = (int)strlen(words.text);
    while (style.room > 0 && length > 0 && text_width(pen, shown, style.size) > style.room) {
        length--;
        while (length > 0 && is_continuation(words.text[length]))
            length--;
        shown = phrase_of("%.*s…", length, words.text);
    }
    return shown;
}

void draw_text(cairo_t *pen, phrase words, double x, double y, text_style style)
{
    /* Digits and capitals rise about 0.72 of the font's size above the baseline. */
    const double baseline = y + 0.36 * style.size;
    const phrase shown = shorten(pen, words, style);
    const double width = text_width(pen, shown, style.size);
    set_colour(pen, style.paint);
    cairo_move_to(pen, round(x - style.align * width), round(baseline));
    cairo_show_text(pen, shown.text);
    cairo_new_path(pen);
}

void draw_upright_text(cairo_t *pen, phrase words, double x, double y, text_style style)
{
    cairo_save(pen);
    cairo_translate(pen, round(x), round(y));
    cairo_rotate(pen, -M_PI / 2);
    draw_text(pen, words, 0, 0, style);
    cairo_restore(pen);
}

static uint32_t pixel_of(colour paint)
{
    return (uint32_t)(255 * paint.red + 0.5) << 16 | (uint32_t)(255 * paint.green + 0.5) << 8 |
           (uint32_t)(255 * paint.blue + 0.5);
}

static void paint_image(cairo_t *pen, cairo_surface_t *image, box area)
{
    cairo_save(pen);
    cairo_rectangle(pen, area.left, area.top, area.width, area.height);
    cairo_translate(pen, area.left, area.top);
    cairo_scale(pen, area.width / cairo_image_surface_get_width(image),
                area.height / cairo_image_surface_get_height(image));
    cairo_set_source_surface(pen, image, 0, 0);
    cairo_pattern_set_filter(cairo_get_source(pen), CAIRO_FILTER_NEAREST);
    cairo_fill(pen);
    cairo_restore(pen);
}

outcome draw_image(cairo_t *pen, box area, int columns, int rows,
                   colour (*pixel)(const void *subject, int x, int y), const void *subject)
{
    if (columns == 0)
        return DONE;
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, columns, rows);
    uint32_t *pixels = (uint32_t *)cairo_image_surface_get_data(image);
    if (!pixels)
        return fail("out of memory for the picture; try a smaller --width or --height");
    const int64_t stride = cairo_image_surface_get_stride(image) / (int)sizeof *pixels;
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < columns; x++)
            pixels[y * stride + x] = pixel_of(pixel(subject, x, y));
    cairo_surface_mark_dirty(image);
    paint_image(pen, image, area);
    cairo_surface_destroy(image);
    return DONE;
}

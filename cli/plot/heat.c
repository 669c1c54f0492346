#include "plot/heat.h"

#include <math.h>

enum {
    BAR_GAP = 14,
    BAR_WIDTH = 14,
    BAR_HEIGHT = 360
};

static double srgb_of(double light)
{
    light = fmax(0, fmin(1, light));
    return light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055;
}

/* From Björn Ottosson's Oklab, in which equal distances look equally large. */
static colour colour_of_oklab(double lightness, double a, double b)
{
    const double l = pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
    const double m = pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    const double s = pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    return (colour){srgb_of(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
                    srgb_of(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
                    srgb_of(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}

/* Lightness rises evenly, so the order survives grey print and colour blindness. The hue turns from
 * navy through violet and rose to straw, with no more chroma than a screen can show. */
static colour colour_along(double share)
{
    const double hue = (255 + 210 * share) * M_PI / 180;
    const double chroma = 0.035 + 0.035 * share + 0.11 * sin(M_PI * share);
    return colour_of_oklab(0.15 + 0.82 * share, chroma * cos(hue), chroma * sin(hue));
}

void make_heat_map(ruler scale, heat_map *map)
{
    map->scale = scale;
    for (int i = 0; i < HEAT_STEPS; i++)
        map->steps[i] = colour_along(i / (HEAT_STEPS - 1.0));
}

colour heat_colour(const heat_map *map, double value)
{
    if (isnan(value))
        return rule_colour;
    const double step = along_ruler(map->scale, value) * HEAT_STEPS;
    return map->steps[(int)fmax(0, fmin(HEAT_STEPS - 1, step))];
}

static colour bar_pixel(const void *map, int x, int y)
{
    (void)x;
    return ((const heat_map *)map)->steps[HEAT_STEPS - 1 - y];
}

outcome draw_heat_bar(cairo_t *pen, box beside, const heat_map *map, phrase title)
{
    const double right = beside.left + beside.width;
    const box bar = {right + BAR_GAP, beside.top, BAR_WIDTH, fmin(BAR_HEIGHT, beside.height)};
    draw_ruler(pen, bar, RULER_RIGHT, map->scale, LABEL_FONT);
    draw_upright_text(pen, title, right + HEAT_BAR_ROOM - LABEL_FONT / 2.0,
                      bar.top + bar.height / 2,
                      (text_style){LABEL_FONT, ink, ALIGN_CENTRE, bar.height});
    return draw_image(pen, bar, 1, HEAT_STEPS, bar_pixel, map);
}

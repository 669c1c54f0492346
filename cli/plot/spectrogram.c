/* Power against time and frequency: a tile for each channel, all on one colour scale. */
#include "plot/heat.h"
#include "plot/power.h"

#include <math.h>

enum {
    NAME_ROOM = 18,
    SMALL_NAME_ROOM = 13,
    TILE_GAP = 6,
    /* In smaller cells than this, names and rulers would leave no room for the tiles. */
    LEAST_NAMED_WIDTH = 48,
    LEAST_NAMED_HEIGHT = 36,
    DEPTH = 100 /* in dB */
};

/* The noise is taken to begin above this share of the powers: its deep dips say nothing. */
static const double floor_share = 0.1;

/* Tiles in a grid are about this much wider than high. */
static const double tile_shape = 1.5;

typedef struct grid {
    box area;
    int64_t across, down;
    double cell_width, cell_height;
    double gap, name_room; /* to the right of each tile, and above it */
} grid;

int64_t usual_spectrogram_height(int64_t channels)
{
    const double height =
        channels <= FEW_CHANNELS ? fmin(480 + 140 * (double)channels, 1200) : 1200;
    return TOP_MARGIN + (int64_t)height + BOTTOM_MARGIN;
}

/* `band` is room to leave above the tiles. */
static grid lay_out(box page, int64_t channels, double band)
{
    grid tiles = {.area = power_area(page, true)};
    tiles.area.top += band;
    tiles.area.height -= band;
    const double count = (double)channels;
    const double shape = tiles.area.width / tiles.area.height / tile_shape;
    const double across = channels <= FEW_CHANNELS ? 1 : fmax(1, round(sqrt(count * shape)));
    tiles.down = (int64_t)ceil(count / across);
    tiles.across = (int64_t)ceil(count / (double)tiles.down);
    tiles.cell_height = tiles.area.height / (double)tiles.down;
    tiles.cell_width = tiles.area.width / (double)tiles.across;
    if (tiles.cell_width >= LEAST_NAMED_WIDTH && tiles.cell_height >= LEAST_NAMED_HEIGHT) {
        tiles.gap = TILE_GAP;
        tiles.name_room = tiles.cell_height >= 5 * NAME_ROOM ? NAME_ROOM : SMALL_NAME_ROOM;
    } else if (fmin(tiles.cell_width, tiles.cell_height) >= TILE_GAP) {
        tiles.gap = tiles.name_room = 1;
    }
    tiles.cell_width = (tiles.area.width + tiles.gap) / (double)tiles.across;
    return tiles;
}

/* In whole pixels. */
static box tile_of(const grid *tiles, int64_t channel)
{
    const int64_t row = channel / tiles->across;
    const double height = fmax(1, floor(tiles->cell_height - tiles->name_room));
    return (box){round(tiles->area.left + (double)(channel % tiles->across) * tiles->cell_width),
                 round(tiles->area.top + (double)(row + 1) * tiles->cell_height) - height,
                 fmax(1, floor(tiles->cell_width - tiles->gap)), height};
}

box first_tile(box page, int64_t channels)
{
    const grid tiles = lay_out(page, channels, 0);
    return tile_of(&tiles, 0);
}

typedef struct painter {
    const power_plot *plot;
    heat_map heat;
    box tile;
    int64_t channel;
} painter;

/* A segment stands for the time around its middle, and the outer ones reach the ends. */
static double column_at(const painter *own, int x)
{
    const spectra *found = &own->plot->found;
    const double sample = x / own->tile.width * (double)own->plot->span.count;
    const double hop = (double)(found->frames.segment - found->frames.overlap);
    const double segment = (sample - (double)found->frames.overlap / 2) / hop;
    return segment / (double)found->segments * (double)found->power.size[1] - 0.5;
}

static colour tile_pixel(const void *subject, int x, int y)
{
    const painter *own = subject;
    const cells columns =
        cells_between(column_at(own, x), column_at(own, x + 1), own->plot->found.power.size[1]);
    const cells bins = bins_in_part(own->plot, own->tile.height - 1 - y, own->tile.height);
    return heat_colour(&own->heat, peak_decibels(own->plot, own->channel, columns, bins));
}

static ruler time_ruler(time_span span)
{
    const double rate = span.rate > 0 ? span.rate : 1;
    const double first = (double)span.first;
    return (ruler){first / rate, (first + fmax(1, (double)span.count)) / rate, 1, false};
}

/* The outer tiles have rulers; of very small ones, only the corner has. */
static void label_tile(cairo_t *pen, const grid *tiles, const painter *own)
{
    const box tile = own->tile;
    const bool named = tiles->name_room >= SMALL_NAME_ROOM;
    const bool is_left = own->channel % tiles->across == 0;
    const bool is_bottom = own->channel / tiles->across == tiles->down - 1;
    const double font = tiles->name_room >= NAME_ROOM ? LABEL_FONT : SMALL_FONT;
    if (named)
        draw_text(pen, phrase_of("%s", sgm_signal_channel(own->plot->signal, own->channel)->name),
                  tile.left, tile.top - tiles->name_room / 2 + 0.5,
                  (text_style){font, ink, ALIGN_LEFT, tile.width});
    if (is_left && (named || is_bottom))
        draw_ruler(pen, tile, RULER_LEFT, own->plot->frequencies, LABEL_FONT / 2.0);
    if (is_bottom && (named || is_left || tiles->across == 1))
        draw_ruler(pen, tile, RULER_BELOW, time_ruler(own->plot->span),
                   tiles->across == 1 ? 2.5 * LABEL_FONT : -TILE_GAP);
}

/* The rulers of a grid's tiles may be too short to show their ends. */
static phrase tile_title(phrase title, ruler scale, const grid *tiles)
{
    if (tiles->across == 1)
        return title;
    return phrase_of("%s, %g to %g in each tile", title.text, scale.low / scale.unit,
                     scale.high / scale.unit);
}

outcome draw_spectrogram(cairo_t *pen, box page, const void *subject)
{
    painter own = {.plot = subject};
    const power_plot *plot = subject;
    const int64_t channels = sgm_signal_channels(plot->signal);
    /* The tiles of a grid have no time axis in common, so their marks go without labels. */
    const double height = power_area(page, true).height;
    const double band = channels <= FEW_CHANNELS ? mark_band_within(plot->marks, height) : 0;
    const grid tiles = lay_out(page, channels, band);
    power_levels levels;
    TRY(measure_power(plot, floor_share, DEPTH, &levels));
    make_heat_map(levels.scale, &own.heat);
    draw_heading(pen, heading_area(page), plot->title, plot->subtitle);
    for (; own.channel < channels; own.channel++) {
        own.tile = tile_of(&tiles, own.channel);
        label_tile(pen, &tiles, &own);
        if (plot->found.segments == 0)
            fill_box(pen, own.tile, grid_colour);
        else
            TRY(draw_image(pen, own.tile, (int)own.tile.width, (int)own.tile.height, tile_pixel,
                           &own));
        draw_mark_lines(pen, own.tile, plot->span, plot->marks);
    }
    if (band > 0)
        draw_mark_band(pen, tiles.area, plot->span, plot->marks);
    const phrase time_title = phrase_of(plot->span.rate > 0 ? "Time (s)" : "Sample");
    draw_ruler_title(pen, tiles.area, RULER_BELOW,
                     tile_title(time_title, time_ruler(plot->span), &tiles));
    draw_ruler_title(pen, tiles.area, RULER_LEFT,
                     tile_title(frequency_title(plot), plot->frequencies, &tiles));
    draw_absence(pen, tiles.area, &levels);
    box beside = tiles.area;
    beside.top = tile_of(&tiles, 0).top;
    beside.height -= beside.top - tiles.area.top;
    return draw_heat_bar(pen, beside, &own.heat, power_title(plot));
}

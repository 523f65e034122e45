#include "reports/html/plot.h"

#include "reports/fields.h"
#include "reports/html/markup.h"

#include <sys/param.h>

/* The edges of the plot's area, inside a picture of 320 by 150. */
static const double LEFT = 64, RIGHT = 308, TOP = 12, BOTTOM = 120;

static double coordinate(const json_t *points, size_t index, size_t axis) {
    return MAX(json_number_value(json_array_get(json_array_get(points, index), axis)), 0);
}

static double largest(const json_t *points, size_t axis) {
    double most = 1;
    for (size_t i = 0; i < json_array_size(points); i++)
        most = MAX(most, coordinate(points, i, axis));
    return most;
}

static void draw_axes(FILE *stream, double operations, double live) {
    pp_html(stream, "<path class=axis d='M%.1f %.1fV%.1fH%.1f'/>", LEFT, TOP, BOTTOM, RIGHT);
    pp_html(stream, "<text x='%.1f' y='%.1f'>%zu</text>", LEFT - 6, TOP + 4, (size_t)live);
    pp_html(stream, "<text x='%.1f' y='%.1f'>0</text>", LEFT - 6, BOTTOM + 4);
    pp_html(stream, "<text x='%.1f' y='%.1f'>%zu operations</text>", RIGHT, BOTTOM + 18,
            (size_t)operations);
}

static void draw(FILE *stream, const json_t *series, const char *title) {
    const json_t *points = json_object_get(series, "points");
    const char *name = pp_field_text(series, "name");
    double operations = largest(points, 0), live = largest(points, 1);
    pp_html(stream, "<figure><figcaption><b>Live %s</b> %s</figcaption>", name, title);
    pp_html(stream, "<svg viewBox='0 0 320 150' role=img aria-label='live %s against operations'>",
            name);
    draw_axes(stream, operations, live);
    pp_html(stream, "<polyline points='");
    for (size_t i = 0; i < json_array_size(points); i++)
        pp_html(stream, "%.1f,%.1f ", LEFT + (RIGHT - LEFT) * coordinate(points, i, 0) / operations,
                BOTTOM - (BOTTOM - TOP) * coordinate(points, i, 1) / live);
    pp_html(stream, "' fill=none stroke=currentColor stroke-width=2 /></svg></figure>\n");
}

void pp_html_plots(FILE *stream, const json_t *result, const char *title) {
    const json_t *series = json_object_get(result, "series");
    for (size_t i = 0; i < json_array_size(series); i++)
        draw(stream, json_array_get(series, i), title);
}

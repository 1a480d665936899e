#include "tui/views/sweep/palette.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "tui/widgets/scale.h"

#define FAR_APART 4.0

static const uint32_t shades[HEAT_COLOURS] = {U'∙', U'░', U'▒', U'▓', U'█'};

static const struct {
    char sign;
    const char *text;
} kinds[BEST_COUNT] = {
    [BEST_LOSSY_MERGE] = {'*', "lossy"}, [BEST_NO_MERGE] = {'u', "F or S"},
    [BEST_TIE] = {'=', "tie"},           [BEST_TOO_CLOSE] = {'?', "close"},
    [BEST_UNKNOWN] = {'-', "-"},
};

/* The first letter of its name that no other has taken, or else of the alphabet. */
static char letter_for(const char *name, const char *taken, size_t count)
{
    const struct formatted letters = formatted("%sABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", name);
    const char *letter = letters.text;
    while (!isalnum((unsigned char)*letter) ||
           memchr(taken, toupper((unsigned char)*letter), count))
        letter++;
    return (char)toupper((unsigned char)*letter);
}

struct palette palette_open(const struct pane *pane)
{
    const struct sweep_results *const results = &sweep_of(pane)->results;
    struct palette palette = {pane, sweep_basis(pane), .least = NAN, .most = NAN};
    for (size_t i = 0; i < results->name_count; i++)
        palette.letters[i] = letter_for(results->names[i], palette.letters, i);
    return palette;
}

void palette_add(struct palette *palette, size_t index)
{
    const struct sweep_state *const sweep = sweep_of(palette->pane);
    const struct figure_basis basis = palette->basis;
    const struct sweep_case measured = sweep_case(&sweep->results, index);
    if (!measured.cell->is_measured)
        return;
    palette->has_failure |= measured.cell->stop == STOP_ERROR;
    palette->has_disturbance |= measured.cell->disturbances != 0;
    if (sweep->metric == FIGURE_WINNER) {
        const struct best_variant best = best_variant_of(measured, basis.calls);
        palette->has_best_kind[best.kind] = true;
        palette->has_won[best.winner] |= best_variant_has_winner(best);
        return;
    }
    const double value = figure_value(sweep->metric, measured, basis);
    if (sweep->metric == FIGURE_OVERHEAD) {
        palette->has_cheap |= value < basis.limit;
        palette->has_costly |= value >= basis.limit;
        palette->has_near |= overhead_is_near(figure_overhead(measured, basis), basis.limit);
    }
    if (figure_may_be_noise(sweep->metric, measured, basis)) {
        palette->has_noise = true;
    } else if (isfinite(value)) {
        palette->least = fmin(palette->least, value);
        palette->most = fmax(palette->most, value);
    }
}

static struct scale scale_of(const struct palette *palette)
{
    return (struct scale){palette->least, palette->most,
                          palette->least > 0 && palette->most > FAR_APART * palette->least,
                          figures[sweep_of(palette->pane)->metric].format};
}

static struct tile plain_tile(const char *text, uint32_t glyph, unsigned style)
{
    const struct quantity words = quantity_format("%s", text);
    return (struct tile){words, words, glyph, .style = style};
}

static struct tile tile_of_winner(const struct palette *palette, struct sweep_case measured)
{
    const struct best_variant best = best_variant_of(measured, palette->basis.calls);
    const uint32_t sign = (uint32_t)kinds[best.kind].sign;
    if (!best_variant_has_winner(best))
        return plain_tile(kinds[best.kind].text, sign, STYLE_FAINT);
    const char letter = palette->letters[best.winner];
    const char *const mark = best.kind == BEST_LOSSY_MERGE ? "*" : "";
    const struct quantity lead =
        isnan(best.lead) ? (struct quantity){""}
                         : quantity_format(" %.*f%%", best.lead < 0.0995, 100 * best.lead);
    return (struct tile){
        quantity_format("%s%s%s", measured.results->names[best.winner], mark, lead.text),
        quantity_format("%c%s%s", letter, mark, lead.text + (*mark != 0)),
        sign ? sign : (uint32_t)letter, .style = sweep_winner_style(best) | STYLE_REVERSE};
}

/* Overheads have a fixed scale, so that two maps compare: it doubles from half the limit. */
static double overhead_where_heat_ends(const struct palette *palette, unsigned heat)
{
    return ldexp(palette->basis.limit, (int)heat - 1);
}

static unsigned heat_of(const struct palette *palette, double value)
{
    const struct scale scale = scale_of(palette);
    if (sweep_of(palette->pane)->metric == FIGURE_OVERHEAD) {
        unsigned heat = 0;
        while (heat + 1 < HEAT_COLOURS && value >= overhead_where_heat_ends(palette, heat))
            heat++;
        return heat;
    }
    if (scale.high > scale.low)
        return (unsigned)scale_step(&scale, value, HEAT_COLOURS);
    return isinf(value) ? HEAT_COLOURS - 1 : HEAT_COLOURS / 2;
}

/* An overhead that may be nothing is still known to be cheap, so it keeps its colour. */
static struct tile tile_of_figure(const struct palette *palette, struct sweep_case measured)
{
    const enum figure figure = sweep_of(palette->pane)->metric;
    const double value = figure_value(figure, measured, palette->basis);
    const struct quantity text = figure_text(figure, measured, palette->basis);
    if (isnan(value))
        return plain_tile("-", '-', STYLE_FAINT);
    if (figure != FIGURE_OVERHEAD && figure_may_be_noise(figure, measured, palette->basis))
        return plain_tile(text.text, '?', STYLE_FAINT);
    const unsigned heat = heat_of(palette, value);
    struct tile tile = plain_tile(text.text, shades[heat], (STYLE_HEAT + heat) | STYLE_REVERSE);
    tile.shade = shades[heat];
    return tile;
}

struct tile palette_tile(const struct palette *palette, size_t index)
{
    const struct sweep_state *const sweep = sweep_of(palette->pane);
    const struct sweep_case measured = sweep_case(&sweep->results, index);
    if (sweep_is_running(palette->pane, index))
        return plain_tile("…", U'…', STYLE_ACCENT | STYLE_BOLD);
    if (!measured.cell->is_measured)
        return plain_tile(".", ' ', STYLE_BORDER);
    if (measured.cell->stop == STOP_ERROR)
        return plain_tile("failed", U'×', STYLE_BAD);
    struct tile tile = sweep->metric == FIGURE_WINNER ? tile_of_winner(palette, measured)
                                                      : tile_of_figure(palette, measured);
    if (measured.cell->disturbances != 0) {
        text_append(tile.text.text, sizeof tile.text.text, "%s",
                    canvas_text_width(tile.text.text) + 2 <= TILE_TEXT_WIDTH ? " !" : "!");
        text_append(tile.wide.text, sizeof tile.wide.text, " !");
        tile.glyph = '!';
    }
    return tile;
}

static int explain(struct canvas canvas, int x, unsigned style, uint32_t glyph, const char *meaning)
{
    canvas_put(canvas, x, 0, style | STYLE_BOLD, glyph);
    return canvas_text(canvas, x + 2, 0, STYLE_FAINT, meaning) + 2;
}

static int explain_winners(struct canvas canvas, const struct palette *palette, bool has_text)
{
    const struct sweep_results *const results = &sweep_of(palette->pane)->results;
    int x = 0;
    for (size_t i = 0; i < results->name_count; i++)
        if (palette->has_won[i])
            x = explain(canvas, x, style_of_variant(i), (uint32_t)palette->letters[i],
                        results->names[i]);
    for (enum best_kind kind = BEST_LOSSY_MERGE; kind < BEST_UNKNOWN; kind++)
        if (palette->has_best_kind[kind] && (!has_text || kind == BEST_LOSSY_MERGE))
            x = explain(canvas, x, STYLE_TEXT, (uint32_t)kinds[kind].sign,
                        best_variant_name(results, (struct best_variant){.kind = kind}));
    if (palette->has_best_kind[BEST_NO_MERGE] && has_text)
        x = canvas_text(canvas, x, 0, STYLE_FAINT, "F or S: unmerged") + 2;
    if (palette->has_best_kind[BEST_TIE] && has_text)
        x = canvas_text(canvas, x, 0, STYLE_FAINT, "tie: no practical difference") + 2;
    if (palette->has_best_kind[BEST_TOO_CLOSE] && has_text)
        x = canvas_text(canvas, x, 0, STYLE_FAINT, "close: undecided") + 2;
    return x;
}

static int explain_heat(struct canvas canvas, const struct palette *palette)
{
    const struct scale scale = scale_of(palette);
    if (!(scale.high > scale.low))
        return 0;
    int x = canvas_text(canvas, 0, 0, STYLE_FAINT, scale.format(scale.low).text) + 1;
    for (unsigned heat = 0; heat < HEAT_COLOURS; heat++, x += 3)
        canvas_repeat(canvas, x, 0, 3, STYLE_HEAT + heat, shades[heat]);
    return canvas_print(canvas, x + 1, 0, STYLE_FAINT, "%s%s", scale.format(scale.high).text,
                        scale.logarithmic ? ", log scale" : "") +
           2;
}

static int explain_overheads(struct canvas canvas, const struct palette *palette)
{
    int x = 0;
    for (unsigned heat = 0; heat < HEAT_COLOURS; heat++) {
        canvas_repeat(canvas, x, 0, 2, STYLE_HEAT + heat, shades[heat]);
        x += 3;
        if (heat + 1 < HEAT_COLOURS)
            x = canvas_text(canvas, x, 0, STYLE_FAINT,
                            format_limit(overhead_where_heat_ends(palette, heat)).text) +
                1;
    }
    if (!palette->has_line)
        return x + 1;
    return explain(
        canvas, x + 1, LIMIT_LINE_STYLE, U'═',
        formatted("cheap up to here (%s extra time)", format_limit(palette->basis.limit).text)
            .text);
}

void palette_legend(struct canvas canvas, const struct palette *palette, bool has_text)
{
    const enum figure metric = sweep_of(palette->pane)->metric;
    int x;
    if (metric == FIGURE_OVERHEAD)
        x = explain_overheads(canvas, palette);
    else if (metric == FIGURE_WINNER)
        x = explain_winners(canvas, palette, has_text);
    else
        x = explain_heat(canvas, palette);
    if (canvas.height > 1) {
        canvas = canvas_rows(canvas, 1, 1);
        x = 0;
    }
    if (palette->has_disturbance)
        x = explain(canvas, x, STYLE_BAD, '!', "disturbed");
    if (palette->has_near && has_text)
        x = explain(canvas, x, STYLE_TEXT, (uint32_t)*NEAR_MARK,
                    formatted("either side of %s", format_limit(palette->basis.limit).text).text);
    if (palette->has_noise && (has_text || metric != FIGURE_OVERHEAD))
        x = explain(canvas, x, STYLE_TEXT, '?', "may be noise");
    if (palette->has_failure && !has_text)
        explain(canvas, x, STYLE_BAD, U'×', "failed");
}

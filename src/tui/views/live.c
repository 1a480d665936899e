#include "tui/views/views.h"

#include "advice/remarks.h"
#include "base/text.h"
#include "tui/layout.h"
#include "tui/widgets/box.h"
#include "tui/widgets/paragraph.h"

typedef void view(const struct canvas *canvas, const struct ui *ui);

static view *const views[PANEL_COUNT] = {
    [PANEL_HEADER] = view_header,     [PANEL_FIELDS] = view_fields,
    [PANEL_VARIANTS] = view_variants, [PANEL_LATENCY] = view_latency,
    [PANEL_TIMELINE] = view_timeline, [PANEL_CONVERGENCE] = view_convergence,
    [PANEL_DECISION] = view_decision, [PANEL_MACHINE] = view_machine,
    [PANEL_FOOTER] = view_footer,
};

void view_no_samples(const struct canvas *canvas, const struct ui *ui)
{
    const enum phase phase = ui->snapshot.result.phase;
    char text[64] = "no samples";
    if (phase != PHASE_DONE)
        text_append(text, sizeof text, " yet: %s", phase_name(phase));
    paragraph_placeholder(canvas, text);
}

int view_name_width(const struct ui *ui)
{
    const struct case_result *const result = &ui->snapshot.result;
    int width = 8;
    for (size_t row = 0; row < result->row_count; row++)
        width = int_max(width, canvas_text_width(result->variants[row].variant.name));
    return width;
}

static struct canvas indented(const struct canvas *canvas)
{
    return canvas_part(canvas, (struct rect){1, 0, canvas->width - 2, canvas->height});
}

/* Where the warning has no rows of its own, it goes on the table's bottom edge. */
static void draw_warning(const struct canvas *canvas, const struct layout *layout, const char *text)
{
    const bool has_rows = !rect_is_empty(layout->panels[PANEL_WARNING]);
    const struct canvas part =
        canvas_part(canvas, layout->panels[has_rows ? PANEL_WARNING : PANEL_VARIANTS]);
    const struct canvas rows = indented(&part);
    if (has_rows)
        paragraph_draw(&rows, 0, STYLE_WARNING | STYLE_BOLD, text);
    else if (*text)
        box_footnote(&part, STYLE_WARNING | STYLE_BOLD, text);
}

/* Just above the footer, over the panels. */
static void draw_notice(const struct canvas *canvas, const struct notice *notice)
{
    const unsigned style = (notice->is_warning ? STYLE_WARNING : STYLE_ACCENT) | STYLE_REVERSE;
    const int height = paragraph_height(notice->text, canvas->width - 2);
    const struct canvas band = canvas_rows(canvas, int_max(0, canvas->height - 1 - height), height);
    for (int y = 0; y < band.height; y++)
        canvas_repeat(&band, 0, y, band.width, style, ' ');
    const struct canvas inside = indented(&band);
    paragraph_draw(&inside, 0, style, notice->text);
}

void view_live(const struct canvas *canvas, const struct ui *ui)
{
    char warning[256] = "";
    if (*ui->facts->weak_baseline && case_uses_blas(&ui->snapshot.result))
        text_format(warning, sizeof warning, "! Weak baseline: %s", ui->facts->weak_baseline);
    const struct layout layout = layout_live((struct layout_request){
        .width = canvas->width,
        .height = canvas->height,
        .variant_rows = (int)ui->snapshot.result.row_count,
        .warning_rows = paragraph_height(warning, canvas->width - 2),
        .watching = ui->watching,
    });

    canvas_clear(canvas);
    for (enum panel panel = 0; panel < PANEL_COUNT; panel++) {
        const struct canvas part = canvas_part(canvas, layout.panels[panel]);
        if (views[panel] && part.width > 0)
            views[panel](&part, ui);
    }
    draw_warning(canvas, &layout, warning);
    draw_notice(canvas, &ui->notice);
    view_dialog(canvas, ui);
}

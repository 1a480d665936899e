#include "tui/frame/frame.h"

#include "tui/widgets/box.h"
#include "tui/widgets/paragraph.h"

/* A click on a box's title zooms it. */
static void draw_panel(const struct canvas *body, struct rect place, const struct pane *pane,
                       const struct panel *panel)
{
    const struct canvas part = canvas_part(body, place);
    if (part.width == 0)
        return;
    panel->draw(&part, pane);
    for (int x = 0; x < part.width && !panel->is_strip; x++)
        if (canvas_hit(&part, x, 0).kind == HIT_NOTHING)
            canvas_mark(&part, (struct rect){x, 0, 1, 1}, HIT_PANEL,
                        (size_t)(panel - pane->view->panels));
}

static void draw_body(const struct canvas *body, const struct pane *pane)
{
    if (*pane->fault.message) {
        const struct canvas inside = box_draw(body, pane->view->name, "");
        paragraph_placeholder(&inside, pane->fault.message);
    } else if (pane->zoomed) {
        draw_panel(body, canvas_rect(body), pane, pane->zoomed);
    } else if (body->width > 0) {
        struct rect places[MAX_PANELS] = {{0}};
        pane->view->lay_out(pane, canvas_rect(body), places);
        for (size_t i = 0; pane->view->panels[i].draw; i++)
            draw_panel(body, places[i], pane, &pane->view->panels[i]);
    }
}

/* Just above the footer, over the panels and a dialog. */
static void draw_notice(const struct canvas *canvas, const struct notice *notice)
{
    const unsigned style = (notice->is_warning ? STYLE_WARNING : STYLE_ACCENT) | STYLE_REVERSE;
    const int height = paragraph_height(notice->text, canvas->width - 2);
    const struct canvas band = canvas_rows(canvas, int_max(0, canvas->height - 1 - height), height);
    for (int y = 0; y < band.height; y++)
        canvas_repeat(&band, 0, y, band.width, style, ' ');
    const struct canvas inside = canvas_part(&band, (struct rect){1, 0, band.width - 2, height});
    paragraph_draw(&inside, 0, style, notice->text);
}

void frame_draw(const struct canvas *canvas, struct ui *ui)
{
    struct rect room = canvas_rect(canvas);
    canvas_clear(canvas);
    const struct canvas header = canvas_part(canvas, rect_take_top(&room, 1));
    frame_header(&header, ui);
    const struct canvas fields = canvas_part(canvas, room);
    rect_take_top(&room, frame_fields(&fields, ui->shown));
    const struct canvas footer = canvas_part(canvas, rect_take_bottom(&room, 1));
    frame_footer(&footer, ui->shown);
    const struct canvas body = canvas_part(canvas, room);
    draw_body(&body, ui->shown);

    if (ui->dialog.kind)
        ui->dialog.kind->draw(canvas, ui);
    draw_notice(canvas, &ui->notice);
    if (ui->prompt.accept)
        prompt_draw(canvas, &ui->prompt);
}

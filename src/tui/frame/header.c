/* The top line: the tabs, what is being measured, and notes where there is room. */
#include "tui/frame/frame.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "report/remarks.h"
#include "report/wording.h"

enum { GAP = 2, STATUS_WIDTH = 34, COUNTDOWN_WIDTH = 44, NAME_WIDTH = 10, ROOM_FOR_NOTES = 30 };

static struct badge status_of_case(const struct pane *pane)
{
    static const struct badge endings[] = {
        [STOP_RUNNING] = {"done", "", .style = STYLE_GOOD},
        [STOP_PRECISE] = {"done", "settled", .style = STYLE_GOOD},
        [STOP_CV] = {"done", "CV rule met", .style = STYLE_GOOD},
        [STOP_TIME] = {"done", "time limit", .style = STYLE_WARNING},
        [STOP_SAMPLES] = {"done", "sample limit", .style = STYLE_WARNING},
        [STOP_INTERRUPTED] = {"interrupted", "", .style = STYLE_WARNING},
        [STOP_ERROR] = {"failed", "", .style = STYLE_BAD},
    };
    const struct case_result *const result = &pane->snapshot.result;
    struct badge status = {phase_name(result->phase), "", .style = STYLE_ACCENT};
    if (result->phase == PHASE_DONE)
        status = endings[result->stop];
    /* A watch's window is in elapsed time, and a time limit in sampled time. */
    const int64_t clock_ns = pane->form.options.watch ? result->elapsed_ns : result->sampled_ns;
    status.amount = result->phase == PHASE_VERIFYING && result->start.count > 0
                        ? quantity_format("%zu of %zu", result->start.done + 1, result->start.count)
                        : units_minutes((double)clock_ns);
    return status;
}

static struct badge status_of_cases(const struct pane *pane)
{
    const struct case_progress progress = pane_progress(pane);
    struct badge status = {"measuring", "", .style = STYLE_ACCENT};
    if (!pane_has_work(pane))
        status = (struct badge){"done", "", .style = STYLE_GOOD};
    status.amount = quantity_format("%zu/%zu", progress.finished, progress.total);
    return status;
}

static struct badge status_of(const struct pane *pane)
{
    struct badge status = pane_case_count(pane) == 1 ? status_of_case(pane) : status_of_cases(pane);
    if (!pane_has_work(pane))
        return status;
    if (pane->ui->paused) {
        status.word = ui_is_idle(pane->ui) ? "paused" : "pausing";
        status.style = STYLE_WARNING;
    }
    if (pane->snapshot.result.first_disturbances)
        status.reason = "second try";
    if (pane->form.options.watch)
        status.reason = "watching";
    if (pane != pane->ui->shown)
        status.reason = pane->view->name;
    return status;
}

/* A wait that has an end in sight. It takes the place of the status. */
struct countdown {
    const char *word; /* NULL for none */
    unsigned style;
    struct remark rest;
};

static struct countdown countdown_of(const struct ui *ui)
{
    static const enum phase phases[] = {
        [START_PREPARING] = PHASE_ALLOCATING, [START_VERIFYING] = PHASE_VERIFYING,
        [START_MERGING] = PHASE_VERIFYING,    [START_WARMING] = PHASE_WARMING,
        [START_ROUNDS] = PHASE_SAMPLING,      [START_RECHECKING] = PHASE_VERIFYING,
    };
    struct countdown countdown = {.word = NULL};
    if (ui_is_idle(ui) || ui->paused)
        return countdown;
    const struct case_result *const result = &ui->measuring->snapshot.result;
    const struct start_progress *const start = &result->start;
    if (result->phase == PHASE_COOLING) {
        countdown = (struct countdown){"cooling", .style = STYLE_WARNING};
        SAY(&countdown.rest, "%s", strchr(remark_on_cooling(result).text, ' ') + 1);
    } else if (start->is_slow && ui->measuring->view->is_one_case && !isnan(start->left_ns)) {
        countdown = (struct countdown){phase_name(phases[start->step]), .style = STYLE_ACCENT};
        if (start->count > 0)
            SAY(&countdown.rest, "%s%zu of %zu, ", start->step == START_ROUNDS ? "round " : "",
                start->done + 1, start->count);
        SAY(&countdown.rest, "about %s left", time_left_text(start->left_ns).text);
    }
    return countdown;
}

static int draw_badge(struct canvas canvas, int x, struct badge status)
{
    struct quantity word = quantity_format(" %s ", status.word);
    for (char *letter = word.text; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    x = canvas_text(canvas, x, 0, status.style | STYLE_REVERSE | STYLE_BOLD, word.text);
    if (*status.amount.text)
        x = canvas_text(canvas, x + 1, 0, STYLE_TEXT, status.amount.text);
    const bool fits = x + GAP + canvas_text_width(status.reason) <= canvas.width;
    return *status.reason && fits ? canvas_text(canvas, x + GAP, 0, status.style, status.reason)
                                  : x;
}

/* Shows the status of the view that is measuring, even while another is on screen. */
static int draw_status(struct canvas canvas, int x, const struct ui *ui)
{
    const struct countdown countdown = countdown_of(ui);
    if (countdown.word) {
        x = draw_badge(canvas, x, (struct badge){countdown.word, "", .style = countdown.style});
        return canvas_text(canvas, x + 1, 0, countdown.style, countdown.rest.text);
    }
    if (ui->shown->view->status && !*ui->shown->fault.message)
        return draw_badge(canvas, x, ui->shown->view->status(ui->shown));
    const struct pane *const pane =
        ui->measuring && pane_has_work(ui->measuring) ? ui->measuring : ui->shown;
    return pane_case_count(pane) > 0 ? draw_badge(canvas, x, status_of(pane)) : x;
}

static int tabs_width(void)
{
    int width = 0;
    for (size_t i = 0; views[i]; i++)
        width += canvas_text_width(views[i]->name) + 4;
    return width;
}

/* The File, Load and Check views use the tab of the view that they replace. */
static const struct view *view_at(const struct ui *ui, size_t index)
{
    if (views[index]->key == ui->shown->view->key)
        return ui->shown->view;
    return ui->panes[index] ? ui->panes[index]->view : views[index];
}

/* In a narrow window the tabs lose their gaps, and then all but the shown one their names. */
static int draw_tabs(struct canvas canvas, const struct ui *ui)
{
    const bool has_countdown = countdown_of(ui).word;
    const int spare = canvas.width - tabs_width() - STATUS_WIDTH;
    const int least_spare = has_countdown ? COUNTDOWN_WIDTH - STATUS_WIDTH : -STATUS_WIDTH / 2;
    int x = 0;
    if (spare >= NAME_WIDTH + ROOM_FOR_NOTES)
        x = canvas_text(canvas, 1, 0, STYLE_TITLE | STYLE_BOLD, "loraprof") + 1;
    for (size_t i = 0; views[i]; i++) {
        const struct view *const view = view_at(ui, i);
        const int start = x;
        if (view->key == ui->shown->view->key) {
            x = canvas_print(canvas, x, 0, STYLE_TITLE | STYLE_BOLD | STYLE_REVERSE, " %c %s ",
                             view->key, view->name);
        } else {
            x = canvas_print(canvas, x, 0, STYLE_ACCENT | STYLE_BOLD, " %c", view->key);
            if (spare >= least_spare)
                x = canvas_text(canvas, x + 1, 0, STYLE_TEXT, view->name);
            x += spare >= 0 || (views[i + 1] && views[i + 1]->key == ui->shown->view->key);
        }
        canvas_mark(canvas, (struct rect){start, 0, x - start, 1}, HIT_KEY, (size_t)view->key);
    }
    return x;
}

/* The model's first layer of this shape, or else what the workload does. */
static const char *subject_of(const struct pane *pane)
{
    const struct model *const model = &pane->ui->options->model;
    const struct case_result *const result = &pane->snapshot.result;
    for (size_t i = 0; i < model->layer_count; i++)
        if (model->layers[i].in == result->problem.in &&
            model->layers[i].out == result->problem.out)
            return model->layers[i].module;
    return result->workload->summary;
}

/* Puts a note before those that start at `end`, if it fits. Returns where they start then. */
static int add_note(struct canvas room, int end, unsigned style, const char *text)
{
    const bool is_last = end == room.width;
    if (canvas_text_width(text) + (is_last ? 0 : 3) > end)
        return end;
    if (!is_last)
        end = canvas_text_right(room, end, 0, STYLE_FAINT, " · ");
    return canvas_text_right(room, end, 0, style, text);
}

static void draw_notes(struct canvas room, const struct ui *ui)
{
    const struct pane *const pane = ui->shown;
    const size_t unread = ui->log.added - ui->log.read;
    int end = room.width;
    if (unread > 0) {
        const struct quantity text = quantity_format(
            room.width > ROOM_FOR_NOTES ? "! %zu warning%s" : "! %zu", unread, plural(unread));
        end = add_note(room, end, STYLE_WARNING | STYLE_BOLD, text.text);
        canvas_mark(room, (struct rect){end, 0, room.width, 1}, HIT_KEY, '!');
    }
    if (pane->view->is_one_case && pane->snapshot.result.conditions.disturbances)
        end = add_note(room, end, STYLE_WARNING, "disturbed");
    if (pane->zoomed)
        end = add_note(room, end, STYLE_ACCENT, "zoomed: Esc");
    if (pane->view->cases)
        end = add_note(room, end, STYLE_FAINT,
                       formatted("seed %" PRIu64, pane->form.options.plan.seed).text);
    for (size_t i = 0; i < EXPORT_FORMAT_COUNT; i++)
        if (ui->common.options.exports[i])
            end = add_note(room, end, STYLE_FAINT,
                           formatted("saving to %.80s", ui->common.options.exports[i]).text);
    if (pane->view->is_one_case)
        add_note(room, end, STYLE_FAINT, subject_of(pane));
}

void frame_header(struct canvas canvas, const struct ui *ui)
{
    const int x = draw_status(canvas, draw_tabs(canvas, ui) + GAP, ui) + GAP;
    draw_notes(canvas_part(canvas, (struct rect){x, 0, canvas.width - 1 - x, 1}), ui);
}

/* The lines above and below the panels. */
#include "tui/views/views.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "tui/actions.h"

enum { GAP = 2 };

struct state {
    const char *word, *reason;
    unsigned style;
};

static struct state state_of(const struct ui *ui)
{
    static const struct state endings[] = {
        [STOP_RUNNING] = {"done", "", STYLE_GOOD},
        [STOP_PRECISE] = {"done", "settled", STYLE_GOOD},
        [STOP_CV] = {"done", "CV rule met", STYLE_GOOD},
        [STOP_TIME] = {"done", "time limit", STYLE_WARNING},
        [STOP_SAMPLES] = {"done", "sample limit", STYLE_WARNING},
        [STOP_INTERRUPTED] = {"interrupted", "", STYLE_WARNING},
        [STOP_ERROR] = {"failed", "", STYLE_BAD},
    };
    const struct case_result *const result = &ui->snapshot.result;
    if (result->phase == PHASE_DONE)
        return endings[result->stop];
    const char *const reason = ui->watching ? "watching" : "";
    if (ui->paused)
        return (struct state){result->phase == PHASE_PAUSED ? "paused" : "pausing", reason,
                              STYLE_WARNING};
    return (struct state){phase_name(result->phase), reason, STYLE_ACCENT};
}

/* The model's first layer of this shape, or else what the workload does. */
static const char *subject_of(const struct ui *ui)
{
    const struct model *const model = &ui->options->model;
    const struct case_result *const result = &ui->snapshot.result;
    for (size_t i = 0; i < model->layer_count; i++)
        if (model->layers[i].in == result->problem.in &&
            model->layers[i].out == result->problem.out)
            return model->layers[i].module;
    return result->workload->summary;
}

void view_header(const struct canvas *canvas, const struct ui *ui)
{
    const struct case_result *const result = &ui->snapshot.result;
    const struct state state = state_of(ui);
    char word[32], notes[256] = "";
    text_format(word, sizeof word, " %s ", state.word);
    for (char *letter = word; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);

    int x = canvas_text(canvas, 1, 0, STYLE_TITLE | STYLE_BOLD, "loraprof");
    x = canvas_text(canvas, x + GAP, 0, state.style | STYLE_REVERSE | STYLE_BOLD, word);
    x = canvas_text(canvas, x + 1, 0, STYLE_TEXT, units_minutes((double)result->sampled_ns).text);
    x = canvas_text(canvas, x + GAP, 0, state.style, state.reason) + GAP;

    for (size_t i = 0; i < EXPORT_FORMAT_COUNT; i++)
        if (ui->options->exports[i])
            text_append(notes, sizeof notes, "saving to %.80s · ", ui->options->exports[i]);
    char seed[48];
    text_format(seed, sizeof seed, "seed %" PRIu64, ui->options->plan.seed);
    int end = canvas->width - 1;
    if (end - canvas_text_width(seed) >= x)
        end = canvas_text_right(canvas, end, 0, STYLE_FAINT, seed);
    if (end - canvas_text_width(notes) < x)
        return;
    end = canvas_text_right(canvas, end, 0, STYLE_FAINT, notes);
    text_format(notes, sizeof notes, "%s · ", subject_of(ui));
    if (end - canvas_text_width(notes) >= x)
        canvas_text_right(canvas, end, 0, STYLE_FAINT, notes);
}

/* How much room the row of fields may take. At the least, a word goes without its name. */
enum spacing { SPACING_BARE, SPACING_TIGHT, SPACING_LOOSE, SPACING_FULL_NAMES };

static const char *label_of(enum field field, enum spacing spacing)
{
    const bool is_bare = spacing == SPACING_BARE && field_is_choice(field);
    return is_bare ? "" : field_name(field, spacing == SPACING_FULL_NAMES);
}

/* With its brackets and the gap after it. */
static int field_width(const struct ui *ui, enum field field, enum spacing spacing)
{
    if (!ui_has_field(ui, field))
        return 0;
    const int label = canvas_text_width(label_of(field, spacing));
    return label + canvas_text_width(fields_text(&ui->fields, field).text) + 2 + (label > 0) +
           (spacing >= SPACING_LOOSE ? 2 : 0);
}

static int fields_width(const struct ui *ui, enum field first, enum field last,
                        enum spacing spacing)
{
    int width = 0;
    for (enum field field = first; field <= last; field++)
        width += field_width(ui, field, spacing);
    return width;
}

static void draw_field(const struct canvas *canvas, int x, const struct ui *ui, enum field field,
                       enum spacing spacing)
{
    const char *const label = label_of(field, spacing);
    const struct quantity value = fields_text(&ui->fields, field);
    x = canvas_text(canvas, x, 0, STYLE_TEXT, label) + (spacing >= SPACING_LOOSE);
    x -= !*label; /* a bare word's bracket takes the gap before it */
    if (field == ui->focus)
        canvas_print(canvas, x, 0, STYLE_ACCENT | STYLE_REVERSE | STYLE_BOLD, "[%s]", value.text);
    else
        canvas_text(canvas, x + 1, 0, STYLE_ACCENT | STYLE_BOLD, value.text);
}

/* A row that is still too long scrolls, by whole fields, to keep the focus in sight. */
void view_fields(const struct canvas *canvas, const struct ui *ui)
{
    enum spacing spacing = SPACING_FULL_NAMES;
    while (spacing > SPACING_BARE && fields_width(ui, 0, FIELD_COUNT - 1, spacing) > canvas->width)
        spacing--;
    enum field first = 0;
    while (first < ui->focus && fields_width(ui, first, ui->focus, spacing) > canvas->width)
        first++;
    if (first > 0)
        canvas_put(canvas, 0, 0, STYLE_FAINT, U'‹');
    int x = 1;
    for (enum field field = first; field < FIELD_COUNT; field++) {
        const int width = field_width(ui, field, spacing);
        if (field > ui->focus && x + width - 1 > canvas->width) {
            canvas_put(canvas, int_min(x, canvas->width - 1), 0, STYLE_FAINT, U'›');
            return;
        }
        if (width > 0)
            draw_field(canvas, x, ui, field, spacing);
        x += width;
    }
}

static bool is_in_footer(const struct action *action, int highest_rank)
{
    return action->footer.key && action->footer.rank <= highest_rank;
}

static int footer_width(int highest_rank)
{
    int width = 0;
    for (const struct action *action = actions; action < actions + action_count; action++)
        if (is_in_footer(action, highest_rank))
            width += canvas_text_width(action->footer.key) + 1 +
                     canvas_text_width(action->footer.name) + GAP;
    return width;
}

void view_footer(const struct canvas *canvas, const struct ui *ui)
{
    (void)ui;
    int rank = (int)action_count, x = 1;
    while (rank > 0 && footer_width(rank) - 1 > canvas->width)
        rank--;
    for (const struct action *action = actions; action < actions + action_count; action++) {
        if (!is_in_footer(action, rank))
            continue;
        x = canvas_text(canvas, x, 0, STYLE_ACCENT | STYLE_BOLD, action->footer.key);
        x = canvas_text(canvas, x + 1, 0, STYLE_TEXT, action->footer.name) + GAP;
    }
}

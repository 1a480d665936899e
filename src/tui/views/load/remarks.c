#include "advice/load/remarks.h"
#include "base/text.h"
#include "tui/views/load/load.h"
#include "tui/widgets/progress.h"

enum { WIDEST_BAR = 100 };

static void add_checks(struct notes *notes, const struct load_result *result,
                       const struct budgets *budgets)
{
    const struct convoy_verdict convoy = load_check_convoy(result);
    for (enum convoy_limit limit = 0; limit < CONVOY_LIMITS; limit++)
        notes_add(notes, "Convoy", style_of_grade(convoy.checks[limit].grade),
                  load_remark_on_convoy(result, limit).text);
    for (size_t row = 0; row < result->spec.server_count; row++) {
        struct check checks[MAX_CHECKS];
        char subject[48];
        const size_t count = load_check_budgets(budgets, result, row, checks);
        text_format(subject, sizeof subject, "Run %s, ", load_row_name(&result->spec, row).text);
        for (size_t i = 0; i < count; i++)
            notes_add_check(notes, subject, &checks[i]);
    }
}

static void add_findings(struct notes *notes, const struct load_result *result,
                         const struct budgets *budgets)
{
    for (size_t row = 0; row < result->spec.server_count; row++)
        if (load_shows_cost(result, row))
            notes_add(notes, "Cost", STYLE_BOLD, load_remark_on_cost(result, row).text);
    if (result->phase != LOAD_ENDED)
        return;
    add_checks(notes, result, budgets);
    notes_add(notes, "Machine", result->conditions.disturbances ? STYLE_WARNING : STYLE_TEXT,
              load_remark_on_machine(result).text);
    notes_add(notes, "Limits", STYLE_TEXT, load_remark_on_limits(result).text);
    notes_add(notes, "Memory", STYLE_TEXT, load_remark_on_memory(result).text);
}

void load_gather_notes(const struct pane *pane, struct notes *notes)
{
    const struct load_result *const result = &load_view_run(pane)->result;
    const struct options *const options = &pane->form.options;
    notes->count = 0;
    if (result->stop == LOAD_ERROR)
        notes_add(notes, "Failed", STYLE_BAD | STYLE_BOLD, result->error.message);
    if (load_result_has_tokens(result))
        add_findings(notes, result, &options->budgets);
    notes_add(notes, "Quality", STYLE_TEXT, load_remark_on_quality(result).text);
    notes_add(notes, "Traffic", STYLE_TEXT, load_remark_on_traffic(&result->spec).text);
    notes_add(notes, "Caveats", STYLE_FAINT, "Weights are random, and all the arithmetic is done.");
    if (adapter_totals(&options->adapter).has_dora)
        notes_add(notes, "Caveats", STYLE_WARNING,
                  "DoRA's magnitudes are left out: the adapter runs as plain LoRA.");
    notes_add(notes, "Not timed", STYLE_WARNING, options->adapter.not_timed);
}

void load_draw_remarks(const struct canvas *canvas, const struct pane *pane)
{
    struct notes notes;
    load_gather_notes(pane, &notes);
    notes_draw(canvas, "Remarks", load_view_run(pane)->result.phase == LOAD_ENDED ? "" : "so far",
               &notes, pane_scroll(pane));
}

/* The bar is that of the phase, in the load on show. */
void load_draw_progress(const struct canvas *canvas, const struct pane *pane)
{
    static const struct status {
        const char *word, *hint;
        unsigned style;
    } phases[] = {[LOAD_QUALITY] = {"COMPARING LOGITS", .style = STYLE_ACCENT},
                  [LOAD_PREPARING] = {"MAKING WEIGHTS", .style = STYLE_ACCENT},
                  [LOAD_SERVING] = {"SERVING", .style = STYLE_ACCENT}},
      stops[LOAD_STOP_COUNT] = {
          [LOAD_DONE] = {"LOAD DONE", "Change a field to run another load.", STYLE_GOOD},
          [LOAD_INTERRUPTED] = {"STOPPED", "These figures are partial: r runs the load again.",
                                STYLE_WARNING},
          [LOAD_ERROR] = {"FAILED", "Change a field, or go back with Esc.", STYLE_BAD}};
    const struct load_result *const result = &load_view_run(pane)->result;
    const bool has_ended = result->phase == LOAD_ENDED;
    const struct status status = has_ended ? stops[result->stop] : phases[result->phase];
    const int x =
        canvas_print(canvas, 1, 0, status.style | STYLE_REVERSE | STYLE_BOLD, " %s ", status.word);
    const struct canvas bar = canvas_part(canvas, (struct rect){x, 0, WIDEST_BAR, 1});
    if (has_ended)
        canvas_text(canvas, x + 1, 0, STYLE_FAINT, status.hint);
    else
        progress_draw(&bar, (struct sweep_progress){0, 1, result->fraction, result->left_ns, NULL});
}

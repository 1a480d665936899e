#include "features/load/remarks.h"
#include "base/text.h"
#include "tui/views/load/load.h"

static void add_checks(struct notes *notes, const struct load_result *result,
                       const struct budgets *budgets)
{
    const struct convoy_verdict convoy = load_check_convoy(result);
    for (enum convoy_limit limit = 0; limit < CONVOY_LIMITS; limit++)
        notes_add(notes, "Convoy", style_of_grade(convoy.checks[limit].grade),
                  load_remark_on_convoy(result, limit).text);
    for (size_t row = 0; row < result->spec.side_count; row++) {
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
    for (size_t row = 0; row < result->spec.side_count; row++)
        if (load_shows_overhead(result, row))
            notes_add(notes, "Cost", STYLE_BOLD, load_remark_on_overhead(result, row).text);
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
    notes_add(notes, "Caveats", STYLE_FAINT, LOAD_WEIGHTS_CAVEAT);
    notes_add(notes, "Caveats", STYLE_WARNING, load_remark_on_dora(&options->adapter).text);
    notes_add(notes, "Not timed", STYLE_WARNING, options->adapter.not_timed);
}

void load_draw_remarks(const struct canvas *canvas, const struct pane *pane)
{
    struct notes notes;
    load_gather_notes(pane, &notes);
    notes_draw(canvas, "Remarks", load_view_run(pane)->result.phase == LOAD_ENDED ? "" : "so far",
               &notes, pane_scroll(pane));
}

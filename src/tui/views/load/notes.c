/* The Load view's remarks. */
#include "features/cost/remarks.h"
#include "features/load/answer.h"
#include "features/load/remarks.h"
#include "tui/views/load/load.h"
#include "tui/views/model/model.h"

static void add_checks(struct notes *notes, const struct load_result *result,
                       const struct budgets *budgets)
{
    const struct convoy_verdict convoy = load_check_convoy(result);
    for (enum convoy_limit limit = 0; limit < CONVOY_LIMITS; limit++)
        notes_add(notes, "Convoy", style_of_grade(convoy.checks[limit].grade),
                  load_remark_on_convoy(result, limit).text);
    for (size_t row = 0; row < result->spec.side_count; row++) {
        struct check checks[MAX_CHECKS];
        const size_t count = load_check_budgets(budgets, result, row, checks);
        const struct formatted subject =
            formatted("Run %s, ", load_row_name(&result->spec, row).text);
        for (size_t i = 0; i < count; i++)
            notes_add_check(notes, subject.text, &checks[i]);
    }
}

static const char *and_after(const struct remark *list)
{
    return *list->text ? ", " : "";
}

/* Why this view's overhead is not the Model view's. */
static struct remark compare_with_model(const struct load_spec *spec, const struct pane *model)
{
    struct remark changes = {""}, remark = {""};
    if (!model || model_state_of(model)->cost.group_count == 0 || load_has_server(spec) ||
        load_has_convoy(spec))
        return remark;
    struct model_figures figures = model_view_settings(model);
    const bool is_measured = model_view_figures(model, &figures);
    const struct cost_group *const there = &figures.settings;
    const size_t rank = decoder_spec_highest_rank(&spec->decoder);
    if (spec->traffic.concurrency != there->batch)
        SAY(&changes, "%zu at once in place of batch %zu", spec->traffic.concurrency, there->batch);
    if (spec->adapters[0] != 1)
        SAY(&changes, "%s%zu adapters in place of 1", and_after(&changes), spec->adapters[0]);
    const struct remark type =
        model_cost_type_name(&model_state_of(model)->cost, model_state_of(model)->group);
    if (strcmp(dtype_names[spec->dtype], type.text) != 0 &&
        !(spec->has_stored_types && model->form.options.plan.has_stored_types))
        SAY(&changes, "%s%s in place of %s", and_after(&changes), dtype_names[spec->dtype],
            type.text);
    if (there->rank > 0 && rank != there->rank)
        SAY(&changes, "%srank %zu in place of %zu", and_after(&changes), rank, there->rank);
    if (spec->threads != there->threads)
        SAY(&changes, "%s%zu threads in place of %zu", and_after(&changes), spec->threads,
            there->threads);
    if (figures.cache != CACHE_COLD)
        SAY(&changes, "%sa whole model in place of warm weights", and_after(&changes));
    if (is_measured)
        SAY(&remark, "Model gave %s%s, for the linear layers alone. This load ",
            figures.is_estimate ? "~" : "", change_text(figures.overhead).text);
    else
        SAY(&remark, "Model times the linear layers alone. This load ");
    if (*changes.text)
        SAY(&remark, "has %s.", changes.text);
    else
        SAY(&remark, "has the same settings, and times attention too.");
    return remark;
}

static void add_findings(struct notes *notes, const struct load_result *result,
                         const struct budgets *budgets)
{
    notes_add(notes, "Verdict", STYLE_BOLD, load_remark_on_blame(result).text);
    for (size_t side = 0; side < result->spec.side_count; side++)
        notes_add(notes, "Verdict", STYLE_WARNING, load_remark_on_batching(result, side).text);
    notes_add(notes, "Failures", STYLE_WARNING, load_remark_on_failures(result).text);
    if (result->phase == LOAD_ENDED)
        add_checks(notes, result, budgets);
}

static void add_endnotes(struct notes *notes, const struct load_result *result)
{
    notes_add(notes, "Machine", result->conditions.disturbances ? STYLE_WARNING : STYLE_TEXT,
              load_remark_on_machine(result).text);
    notes_add(notes, "Limits", STYLE_TEXT, load_remark_on_limits(result).text);
    notes_add(notes, "Memory", STYLE_TEXT, load_remark_on_memory(result).text);
}

void load_gather_notes(const struct pane *pane, const struct pane *model, struct notes *notes)
{
    const struct load_result *const result = &load_view_run(pane)->result;
    const struct options *const options = &pane->form.options;
    const bool has_ended = result->phase == LOAD_ENDED, has_tokens = load_result_has_tokens(result);
    *notes = (struct notes){"Remarks", has_ended ? "" : "so far", .indent = NOTES_INDENT};
    if (result->stop == LOAD_ERROR)
        notes_add(notes, "Failed", STYLE_BAD | STYLE_BOLD, result->error.message);
    else
        notes_add(notes, "Settings", STYLE_TEXT, compare_with_model(&result->spec, model).text);
    if (has_tokens)
        add_findings(notes, result, &options->budgets);
    notes_add(notes, "Expected", STYLE_TEXT, load_remark_on_expected(result).text);
    notes_add(notes, "Check",
              result->server.text_check == TEXT_DIFFERS ? STYLE_TEXT : STYLE_WARNING,
              load_remark_on_sides(result).text);
    if (has_tokens && has_ended)
        add_endnotes(notes, result);
    notes_add(notes, "Quality", STYLE_TEXT, load_remark_on_quality(result).text);
    if (has_tokens || !load_has_server(&result->spec))
        notes_add(notes, "Traffic", STYLE_TEXT, load_remark_on_traffic(result).text);
    notes_add(notes, "Caveats", STYLE_FAINT, load_caveat(&result->spec));
    if (load_has_server(&result->spec))
        return;
    notes_add(notes, "Caveats", STYLE_WARNING, load_remark_on_dora(&options->adapter).text);
    notes_add(notes, "Not timed", STYLE_WARNING, options->adapter.not_timed);
}

/* The answer above the table, and the details beside or under it. */
#include "features/cost/runtimes.h"
#include "tui/views/model/model.h"

/* The conclusions come before their reasons, since a window may show only the start. */
static const struct {
    enum model_topic topic;
    const char *label;
} details[TOPIC_COUNT] = {
    {TOPIC_MERGE, "Merging"},    {TOPIC_LOSS, "Merging"},          {TOPIC_RANK, "Rank"},
    {TOPIC_MEMORY, "Memory"},    {TOPIC_OVERHEAD, "Overhead"},     {TOPIC_BREAKDOWN, "Why"},
    {TOPIC_SWITCH, "Switching"}, {TOPIC_LOSS_BASIS, "Merge loss"},
};

static struct cost_summary summary_of(const struct pane *pane)
{
    const struct model_state *const state = model_state_of(pane);
    return cost_summarise(&state->cost, state->group, &pane->form.options.budgets);
}

static bool is_measured(const struct pane *pane)
{
    return model_state_of(pane)->group < model_state_of(pane)->cost.finished_groups;
}

bool model_view_figures(const struct pane *pane, struct model_figures *figures)
{
    if (!is_measured(pane))
        return false;
    const struct cost_summary summary = summary_of(pane);
    const struct step_cost *const ours = &summary.totals[COST_OURS];
    *figures = (struct model_figures){summary.group, model_cost_cache(summary.cost), ours->overhead,
                                      ours->is_estimate};
    figures->settings.rank = summary.rank;
    return !isnan(ours->overhead.value);
}

/* It has all that could change the reader's mind, since a small window shows no details. */
void model_gather_answer(const struct pane *pane, struct notes *notes)
{
    const struct model_cost *const cost = &model_state_of(pane)->cost;
    const struct cost_summary summary = summary_of(pane);
    *notes = (struct notes){"Answer", "f shows the details", .indent = NOTES_INDENT};
    notes_add(notes, "Failed", STYLE_BAD, cost->error.message);
    notes_add(notes, "Warning", STYLE_WARNING, cost->adapter->warning);
    notes_add(notes, "Warning", STYLE_WARNING, cost->model->warning);
    if (!is_measured(pane)) {
        notes_add(notes, "", STYLE_TEXT,
                  formatted("Timing each shape of layer, without and with the adapter. The answer "
                            "comes once all are measured.%s",
                            model_cost_leader(cost)->is_runtime
                                ? ""
                                : " These are loraprof's own kernels, not your runtime.")
                      .text);
        return;
    }
    notes_add(notes, "", STYLE_BOLD, cost_summary_finding(&summary).text);
    struct check checks[MAX_CHECKS];
    const size_t count = cost_summary_check(&summary, &pane->form.options.budgets, checks);
    for (size_t i = 0; i < count; i++)
        notes_add_check(notes, "", &checks[i]);
    notes_add(notes, "", summary.provenance.disturbances ? STYLE_WARNING : STYLE_TEXT,
              cost_summary_basis(&summary).text);
}

void model_gather_details(const struct pane *pane, struct notes *notes)
{
    const struct model_cost *const cost = &model_state_of(pane)->cost;
    const struct cost_summary summary = summary_of(pane);
    *notes = (struct notes){"Details", "", .indent = NOTES_INDENT};
    if (pane_option(pane, "--adapter"))
        notes_add(notes, "Check", STYLE_TEXT,
                  "C checks that the adapter is sound, and that a merge kept it.");
    notes_add(notes, "Assumed", STYLE_WARNING, cost->adapter->assumed);
    notes_add(notes, "Not timed", STYLE_WARNING, cost->adapter->not_timed);
    struct runtime_rows rows;
    const struct table runtimes =
        runtime_table_of(&rows, cost, model_state_of(pane)->group, &pane->form.options.budgets);
    for (size_t i = 0; is_measured(pane) && i < rows.count; i++)
        notes_add(notes, i == 0 ? "Estimates" : " ", STYLE_TEXT,
                  runtime_row_in_words(&runtimes, i).text);
    for (size_t i = 0; i < TOPIC_COUNT; i++) {
        const enum model_topic topic = details[i].topic;
        const bool forbids = topic == TOPIC_LOSS && summary.way >= WAY_LOSSY;
        if (is_measured(pane) || topic == TOPIC_MEMORY)
            notes_add(notes, details[i].label, forbids ? STYLE_WARNING : STYLE_TEXT,
                      cost_summary_say(&summary, topic).text);
    }
    notes_add(notes, "Subject", STYLE_TEXT, adapter_subject(cost->model, cost->adapter).text);
    notes_add(notes, "Caveats", STYLE_FAINT, model_cost_caveats(cost).text);
}

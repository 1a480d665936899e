#include "tui/views/model/model.h"

static const struct {
    const char *label;
    unsigned style;
} topics[TOPIC_COUNT] = {
    [TOPIC_OVERHEAD] = {"Overhead", STYLE_BOLD},      [TOPIC_BREAKDOWN] = {"Why", STYLE_TEXT},
    [TOPIC_MERGE] = {"Merging", STYLE_TEXT},          [TOPIC_LOSS] = {"Merging", STYLE_TEXT},
    [TOPIC_LOSS_BASIS] = {"Merging", STYLE_FAINT},    [TOPIC_SWITCH] = {"Switching", STYLE_TEXT},
    [TOPIC_MEMORY] = {"Memory", STYLE_TEXT},          [TOPIC_RANK] = {"Rank", STYLE_TEXT},
    [TOPIC_DISTURBANCE] = {"Caution", STYLE_WARNING},
};

static void add_topic(struct notes *notes, const struct cost_summary *summary,
                      enum model_topic topic)
{
    const bool forbids = topic == TOPIC_LOSS && summary->way >= WAY_LOSSY;
    notes_add(notes, topics[topic].label, forbids ? STYLE_WARNING : topics[topic].style,
              cost_summary_say(summary, topic).text);
}

static void add_budgets(struct notes *notes, const struct cost_summary *summary,
                        const struct budgets *budgets)
{
    struct check checks[MAX_CHECKS];
    const size_t count = cost_summary_check(summary, budgets, checks);
    for (size_t i = 0; i < count; i++)
        notes_add_check(notes, "", &checks[i]);
}

/* What could change the reader's mind comes first, since a small window shows only the start. */
void model_gather_notes(const struct pane *pane, struct notes *notes)
{
    const struct model_state *const state = model_state_of(pane);
    const struct model_cost *const cost = &state->cost;
    const struct budgets *const budgets = &pane->form.options.budgets;
    notes->count = 0;
    const struct cost_summary summary = cost_summarise(cost, state->group, budgets);
    notes_add(notes, "Failed", STYLE_BAD, cost->error.message);
    notes_add(notes, "Warning", STYLE_WARNING, cost->adapter->warning);
    if (state->group < cost->finished_groups) {
        add_topic(notes, &summary, TOPIC_OVERHEAD);
        add_topic(notes, &summary, TOPIC_DISTURBANCE);
        add_budgets(notes, &summary, budgets);
        for (enum model_topic topic = TOPIC_BREAKDOWN; topic < TOPIC_DISTURBANCE; topic++)
            add_topic(notes, &summary, topic);
    } else {
        notes_add(notes, "Overhead", STYLE_FAINT,
                  "The totals come once every layer is measured. Each shape is timed once.");
        add_topic(notes, &summary, TOPIC_MEMORY);
    }
    notes_add(notes, "Subject", STYLE_TEXT, model_cost_subject(cost).text);
    notes_add(notes, "Caveats", STYLE_FAINT, model_cost_caveats(cost).text);
    notes_add(notes, "Assumed", STYLE_WARNING, cost->adapter->assumed);
    notes_add(notes, "Not timed", STYLE_WARNING, cost->adapter->not_timed);
}

void model_draw_report(const struct canvas *canvas, const struct pane *pane)
{
    struct notes notes;
    model_gather_notes(pane, &notes);
    notes_draw(canvas, "What it costs", "", &notes, pane_scroll(pane));
}

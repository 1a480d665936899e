/* Budgets with what to do about them, and what the energy phase found. */
#include "tui/views/live/live.h"

#include "base/text.h"
#include "features/run/recommend.h"
#include "tui/widgets/box.h"
#include "tui/widgets/notes.h"

static bool awaits_figure(const struct case_result *result, const struct check *check)
{
    return result->phase != PHASE_DONE && check->grade == GRADE_UNMEASURABLE &&
           !check->is_known_unmeasurable && check->low == check->high;
}

static void add_check(struct notes *notes, const struct case_result *result, size_t row,
                      struct check check)
{
    const char *const name = result->variants[row].variant.name;
    const struct metric_kind *const kind = &metric_kinds[check.budget.metric];
    if (result->stop == STOP_RUNNING && checks_need_more_rounds(&check, 1))
        check.note = "sampling goes on";
    struct remark outcome = check_describe(&check);
    if (awaits_figure(result, &check))
        text_format(outcome.text, sizeof outcome.text, "%s %c %s: not measured yet", kind->name,
                    kind->is_floor ? '>' : '<', kind->format(check.budget.limit).text);
    notes_add(notes, "", awaits_figure(result, &check) ? STYLE_FAINT : style_of_grade(check.grade),
              formatted("Budget for %s, %s.", name, outcome.text).text);
    notes_add(notes, "", STYLE_TEXT, recommend(result, row, &check).text);
}

static void add_checks(struct notes *notes, const struct pane *pane, enum grade grade)
{
    const struct case_result *const result = &pane->snapshot.result;
    for (size_t row = 0; row < result->row_count; row++) {
        struct check checks[MAX_CHECKS];
        const size_t count = budgets_check_row(&pane->form.options.budgets, result, row, checks);
        for (size_t i = 0; i < count && !result->variants[row].failed; i++)
            if (checks[i].grade == grade)
                add_check(notes, result, row, checks[i]);
    }
}

static struct formatted describe_energy(const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    const struct gauge *const meter = &pane->ui->machine.energy;
    if (!isnan(result->idle.watts))
        return formatted("Energy by %s: watts and joules include the %s W that it reads when idle.",
                         energy_source_name(result->energy_source),
                         units_number(result->idle.watts).text);
    if (result->phase == PHASE_METERING)
        return formatted("Energy: each row runs alone for %s, and then none does.",
                         units_duration((double)result->rules.energy_ns).text);
    if (isnan(meter->value) || result->phase == PHASE_DONE)
        return formatted("Energy is unknown: %s.",
                         isnan(meter->value) ? meter->source
                                             : "the meter did not advance, or was replaced");
    return formatted("Energy is measured after sampling%s.",
                     pane->form.options.watch ? ", once w ends the watch" : "");
}

/* The worst comes first. */
static void gather(const struct pane *pane, struct notes *notes)
{
    const struct case_result *const result = &pane->snapshot.result;
    for (enum grade grade = GRADE_FAILED; grade > GRADE_NONE; grade--)
        add_checks(notes, pane, grade);
    if (result->rules.energy_ns > 0 && result->stop != STOP_ERROR)
        notes_add(notes, "", result->phase == PHASE_METERING ? STYLE_ACCENT : STYLE_TEXT,
                  describe_energy(pane).text);
}

int live_check_rows(const struct pane *pane, int width)
{
    struct notes notes = {0};
    gather(pane, &notes);
    return notes_height(&notes, width);
}

void live_checks(struct canvas canvas, const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    const bool is_provisional = result->stop == STOP_RUNNING && result->rounds > 0;
    const struct canvas inside =
        box_draw(canvas, result->rules.energy_ns > 0 ? "Budgets and energy" : "Budgets",
                 is_provisional ? "so far" : "");
    struct notes notes = {0};
    gather(pane, &notes);
    if (notes.count == 0)
        paragraph_placeholder(inside, "none: press o to set --budget, as p99<2ms");
    if (!notes_write(inside, &notes, 0) && !pane->zoomed)
        box_footnote(canvas, STYLE_ACCENT, "f twice shows more");
}

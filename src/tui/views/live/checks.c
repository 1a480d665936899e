/* Budgets with what to do about them, and what the energy phase found. */
#include "tui/views/live/live.h"

#include "base/text.h"
#include "features/run/recommend.h"
#include "tui/widgets/box.h"
#include "tui/widgets/paragraph.h"

/* Without a canvas it only counts rows. */
struct page {
    const struct canvas *canvas;
    int width, y;
};

static void add(struct page *page, unsigned style, const char *text)
{
    if (page->canvas)
        paragraph_draw(page->canvas, page->y, style, text);
    page->y += paragraph_height(text, page->width);
}

static bool awaits_figure(const struct case_result *result, const struct check *check)
{
    return result->phase != PHASE_DONE && check->grade == GRADE_UNMEASURABLE &&
           !check->is_known_unmeasurable && check->low == check->high;
}

static void add_check(struct page *page, const struct case_result *result, size_t row,
                      struct check check)
{
    const char *const name = result->variants[row].variant.name;
    const struct metric_kind *const kind = &metric_kinds[check.budget.metric];
    char text[256];
    if (result->stop == STOP_RUNNING && checks_need_more_rounds(&check, 1))
        check.note = "sampling goes on";
    struct remark outcome = check_describe(&check);
    if (awaits_figure(result, &check))
        text_format(outcome.text, sizeof outcome.text, "%s %c %s: not measured yet", kind->name,
                    kind->is_floor ? '>' : '<', kind->format(check.budget.limit).text);
    text_format(text, sizeof text, "Budget for %s, %s.", name, outcome.text);
    add(page, awaits_figure(result, &check) ? STYLE_FAINT : style_of_grade(check.grade), text);
    add(page, STYLE_TEXT, recommend(result, row, &check).text);
}

static void add_checks(struct page *page, const struct pane *pane, enum grade grade)
{
    const struct case_result *const result = &pane->snapshot.result;
    for (size_t row = 0; row < result->row_count; row++) {
        struct check checks[MAX_CHECKS];
        const size_t count = budgets_check_row(&pane->form.options.budgets, result, row, checks);
        for (size_t i = 0; i < count && !result->variants[row].failed; i++)
            if (checks[i].grade == grade)
                add_check(page, result, row, checks[i]);
    }
}

static void add_energy(struct page *page, const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    const struct gauge *const meter = &pane->ui->machine.energy;
    char text[256];
    if (!isnan(result->idle.watts))
        text_format(text, sizeof text,
                    "Energy by %s: watts and joules include the %s W that it reads when idle.",
                    energy_source_name(result->energy_source),
                    units_number(result->idle.watts).text);
    else if (result->phase == PHASE_METERING)
        text_format(text, sizeof text, "Energy: each row runs alone for %s, and then none does.",
                    units_duration((double)result->rules.energy_ns).text);
    else if (isnan(meter->value) || result->phase == PHASE_DONE)
        text_format(text, sizeof text, "Energy is unknown: %s.",
                    isnan(meter->value) ? meter->source
                                        : "the meter did not advance, or was replaced");
    else
        text_format(text, sizeof text, "Energy is measured after sampling%s.",
                    pane->form.options.watch ? ", once w ends the watch" : "");
    add(page, result->phase == PHASE_METERING ? STYLE_ACCENT : STYLE_TEXT, text);
}

/* The worst comes first. */
static int fill(struct page page, const struct pane *pane)
{
    for (enum grade grade = GRADE_FAILED; grade > GRADE_NONE; grade--)
        add_checks(&page, pane, grade);
    if (pane->snapshot.result.rules.energy_ns > 0 && pane->snapshot.result.stop != STOP_ERROR)
        add_energy(&page, pane);
    return page.y;
}

int live_check_rows(const struct pane *pane, int width)
{
    return fill((struct page){.width = width - 2 * BOX_MARGIN}, pane);
}

void live_checks(const struct canvas *canvas, const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    const bool is_provisional = result->stop == STOP_RUNNING && result->rounds > 0;
    const struct canvas inside =
        box_draw(canvas, result->rules.energy_ns > 0 ? "Budgets and energy" : "Budgets",
                 is_provisional ? "so far" : "");
    const int rows = fill((struct page){&inside, inside.width, 0}, pane);
    if (rows == 0)
        paragraph_placeholder(&inside, "none: press o to set --budget, as p99<2ms");
    if (rows > inside.height && !pane->zoomed)
        box_footnote(canvas, STYLE_ACCENT, "f twice shows more");
}

/* What + and - do to a field. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "base/text.h"
#include "report/axes.h"
#include "tui/fields.h"
#include "tui/input.h"
#include "tui/ui.h"

static uint64_t next_round_number(const struct number_steps *steps, uint64_t value,
                                  struct limits limits, bool upward)
{
    uint64_t below = limits.min, above = limits.max;
    for (uint64_t power = 1; power <= limits.max; power *= steps->base) {
        for (size_t i = 0; i < COUNT_OF(steps->factors); i++) {
            const uint64_t step = power * steps->factors[i];
            if (step < value && step > below)
                below = step;
            if (step > value && step < above)
                above = step;
        }
    }
    return upward ? above : below;
}

static struct quantity next_number(const struct pane *pane, const struct field *field, bool upward)
{
    const enum axis_name axis = field_axis(field);
    struct limits limits = option_named(field->option)->limits;
    if (axis == AXIS_DIM)
        limits = (struct limits){1, MAX_DIMENSION};
    if (axis == AXIS_THREADS)
        limits.max = size_min(limits.max, pane->ui->cpus);
    char *rest;
    const struct quantity now = field_text(pane, field);
    struct quantity next;
    text_format(next.text, sizeof next.text, "%" PRIu64,
                next_round_number(field->steps, strtoull(now.text, &rest, 10), limits, upward));
    if (*rest == 'x')
        text_append(next.text, sizeof next.text, "x%" PRIu64,
                    next_round_number(field->steps, strtoull(rest + 1, NULL, 10), limits, upward));
    return next;
}

static struct quantity next_choice(const struct pane *pane, const struct field *field, bool upward)
{
    const struct choices choices = field_choices(pane, field);
    const struct quantity now = field_text(pane, field);
    size_t place = field->option ? 0 : choices.current;
    while (field->option && place < choices.count &&
           strcasecmp(choices.names[place], now.text) != 0)
        place++;
    struct quantity next;
    text_copy(next.text, sizeof next.text,
              choices.names[input_cycle(place, choices.count, upward)]);
    return next;
}

static bool step_to(struct pane *pane, const struct field *field, struct quantity next,
                    struct error *error)
{
    return strcmp(next.text, field_text(pane, field).text) == 0 ||
           field_set(pane, field, next.text, error);
}

/* The Live view shows one case, so it cycles through a list given on the command line. */
static bool step_through_list(struct pane *pane, enum axis_name axis, bool upward,
                              struct error *error)
{
    const struct plan *const plan = &pane->form.options.plan;
    const struct axis *const list = &pane->ui->options->plan.axes[axis];
    size_t place = 0;
    while (place < list->count && list->values[place] != plan->axes[axis].values[0])
        place++;
    const uint64_t value = list->values[input_cycle(place, list->count, upward)];
    return ui_set_option(pane, axis_option(axis), axis_text(axis, plan->device, value).text, error);
}

bool field_step(struct pane *pane, const struct field *field, bool upward)
{
    const struct plan *const plan = &pane->form.options.plan;
    const struct plan *const first_plan = &pane->ui->options->plan;
    const enum axis_name axis = field_axis(field);
    struct error error;
    bool is_set;
    if (axis != AXIS_COUNT && plan->axes[axis].count > 1)
        return false;
    if (axis != AXIS_COUNT && pane->view->is_one_case && first_plan->axes[axis].count > 1 &&
        first_plan->device == plan->device)
        is_set = step_through_list(pane, axis, upward, &error);
    else if (field->option && !option_named(field->option)->argument)
        is_set = ui_set_option(pane, field->option, pane_option(pane, field->option) ? NULL : "",
                               &error);
    else if (field->steps)
        is_set = step_to(pane, field, next_number(pane, field, upward), &error);
    else if (field_choices(pane, field).count > 0)
        is_set = step_to(pane, field, next_choice(pane, field, upward), &error);
    else
        return false;
    if (!is_set)
        ui_refuse(pane->ui, &error);
    return true;
}

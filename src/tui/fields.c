#include "tui/fields.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "base/text.h"
#include "report/axes.h"
#include "tui/glyphs.h"
#include "tui/input.h"
#include "tui/ui.h"

enum { LONGEST_TEXT = 22 };

/* AXIS_COUNT if the field sets none. */
static enum axis_name field_axis(const struct field *field)
{
    enum axis_name axis = 0;
    while (axis < AXIS_COUNT && !(field->option && strcmp(field->option, axis_option(axis)) == 0))
        axis++;
    return axis;
}

struct field_list fields_shown(const struct pane *pane)
{
    struct field_list list = {.count = 0};
    for (const struct field *const *field = pane->view->fields; field && *field; field++) {
        const enum axis_name axis = field_axis(*field);
        if ((axis == AXIS_COUNT || pane->view->runs_loads ||
             axis_affects_plan(axis, &pane->form.options.plan)) &&
            ((*field)->option || !*pane->fault.message) &&
            (!(*field)->applies || (*field)->applies(pane)))
            list.fields[list.count++] = *field;
    }
    return list;
}

static size_t place_of_focus(const struct pane *pane, const struct field_list *list)
{
    size_t place = 0;
    while (place < list->count && list->fields[place] != pane->focus)
        place++;
    return place;
}

void fields_keep_focus(struct pane *pane)
{
    const struct field_list list = fields_shown(pane);
    if (place_of_focus(pane, &list) == list.count)
        pane->focus = list.count > 0 ? list.fields[0] : NULL;
}

void fields_move_focus(struct pane *pane, bool is_forward)
{
    const struct field_list list = fields_shown(pane);
    if (list.count > 0)
        pane->focus = list.fields[input_cycle(place_of_focus(pane, &list), list.count, is_forward)];
}

/* A path is cut at its start, and any other text at its end. */
static struct quantity shortened(const char *text, bool is_path)
{
    const size_t length = strlen(text);
    size_t cut = is_path ? length - size_min(length, LONGEST_TEXT) : size_min(length, LONGEST_TEXT);
    while (cut > 0 && glyph_continues(text[cut]))
        cut--;
    return is_path ? quantity_format("%s%s", cut > 0 ? "…" : "", text + cut)
                   : quantity_format("%.*s%s", (int)cut, text, cut < length ? "…" : "");
}

static uint64_t side_of(const struct field *field, uint64_t value)
{
    if (field->side == SIDE_BOTH)
        return value;
    return field->side == SIDE_IN ? value >> 32 : value & UINT32_MAX;
}

static const char *default_of(const struct view *view, const struct option_row *row)
{
    for (const struct term *term = view->defaults; term && term->word; term++)
        if (strcmp(term->word, row->name) == 0)
            return term->meaning;
    return row->fallback ? row->fallback : "none";
}

static struct quantity option_text(const struct pane *pane, const struct field *field)
{
    const struct plan *const plan = &pane->form.options.plan;
    const struct option_row *const row = option_named(field->option);
    const char *const typed = pane_option(pane, field->option);
    const enum axis_name axis = field_axis(field);
    if (axis != AXIS_COUNT && plan->axes[axis].count == 1)
        return axis_text(field->side == SIDE_BOTH ? axis : AXIS_RANK, plan->device,
                         side_of(field, plan->axes[axis].values[0]));
    if (axis != AXIS_COUNT && !typed)
        return quantity_format("%s %zu", axis == AXIS_WORKLOAD ? "all" : "the model's",
                               plan->axes[axis].count);
    if (!row->argument)
        return shortened(typed ? "on" : "off", false);
    const char *const implied = line_get(&pane->form.options.implied, row->name);
    return shortened(typed     ? typed
                     : implied ? implied
                               : default_of(pane->view, row),
                     option_takes_path(row));
}

struct choices field_choices(const struct pane *pane, const struct field *field)
{
    const struct option_row *const row = field->option ? option_named(field->option) : NULL;
    struct choices choices = {.count = 0};
    if (field->list)
        field->list(pane, &choices);
    else
        for (; row && choices.count < row->name_count; choices.count++)
            choices.names[choices.count] = row->names[choices.count];
    while (row && choices.current < choices.count &&
           strcasecmp(choices.names[choices.current], option_text(pane, field).text) != 0)
        choices.current++;
    return choices;
}

struct quantity field_text(const struct pane *pane, const struct field *field)
{
    if (field->option)
        return option_text(pane, field);
    const struct choices choices = field_choices(pane, field);
    return shortened(choices.count > 0 ? choices.names[choices.current] : "none", false);
}

/* Sets only the input size or only the output size of --dim. */
static bool set_side(struct pane *pane, const struct field *field, const char *text,
                     struct error *error)
{
    const uint64_t now = pane->form.options.plan.axes[AXIS_DIM].values[0];
    struct axis sizes = {0};
    const size_t item_size = sizeof(struct quantity);
    char *const list = values_parse_counts(text, field->full_name,
                                           (struct limits){1, MAX_DIMENSION}, &sizes, error)
                           ? error_calloc(sizes.count * item_size, error)
                           : NULL;
    char *end = list;
    for (size_t i = 0; list && i < sizes.count; i++, end += strlen(end)) {
        const uint64_t dim = field->side == SIDE_IN ? plan_dim(sizes.values[i], now & UINT32_MAX)
                                                    : plan_dim(now >> 32, sizes.values[i]);
        text_format(end, item_size, "%s%s", i ? "," : "",
                    axis_text(AXIS_DIM, DEVICE_CPU, dim).text);
    }
    const bool is_set = list && ui_set_option(pane, field->option, list, error);
    free(list);
    free(sizes.values);
    return is_set;
}

bool field_set(struct pane *pane, const struct field *field, const char *text, struct error *error)
{
    if (field->side != SIDE_BOTH && !strpbrk(text, "xX*×"))
        return set_side(pane, field, text, error);
    if (field->option)
        return ui_set_option(pane, field->option, text, error);
    const struct choices choices = field_choices(pane, field);
    size_t index;
    if (!text_choose(text, choices.names, choices.count, field->full_name, &index, error))
        return false;
    field->choose(pane, index);
    return true;
}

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
    struct quantity next = quantity_format(
        "%" PRIu64, next_round_number(field->steps, strtoull(now.text, &rest, 10), limits, upward));
    if (*rest == 'x')
        text_append(next.text, sizeof next.text, "x%" PRIu64,
                    next_round_number(field->steps, strtoull(rest + 1, NULL, 10), limits, upward));
    return next;
}

static struct quantity next_choice(const struct pane *pane, const struct field *field, bool upward)
{
    const struct choices choices = field_choices(pane, field);
    return quantity_format("%s",
                           choices.names[input_cycle(choices.current, choices.count, upward)]);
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

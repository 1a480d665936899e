#include "report/axes.h"
#include "tui/views/sweep/sweep.h"

static void list_displays(const struct pane *pane, struct choices *choices)
{
    *choices = (struct choices){DISPLAY_COUNT, sweep_of(pane)->display,
                                .names = {"map", "plots", "table"}};
}

static void choose_display(struct pane *pane, size_t index)
{
    sweep_of(pane)->display = (enum display)index;
    pane->zoomed = NULL;
}

static enum figure first_metric(const struct sweep_state *sweep)
{
    return sweep->results.has_overheads ? FIGURE_OVERHEAD : FIGURE_WINNER;
}

static void list_metrics(const struct pane *pane, struct choices *choices)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    const enum figure end = sweep->results.has_decisions ? FIGURE_COUNT : FIGURE_BREAK_EVEN;
    choices->current = sweep->metric - first_metric(sweep);
    for (enum figure figure = first_metric(sweep); figure < end; figure++)
        choices->names[choices->count++] = figures[figure].name;
}

static void choose_metric(struct pane *pane, size_t index)
{
    struct sweep_state *const sweep = sweep_of(pane);
    sweep->metric = (enum figure)(first_metric(sweep) + index);
    sweep->has_own_metric = true;
}

/* The variants' names, and then FASTER_VARIANT. */
static void list_variants(const struct pane *pane, struct choices *choices)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    for (; choices->count < sweep->results.variant_count; choices->count++)
        choices->names[choices->count] = sweep->results.names[choices->count];
    if (sweep_primary(&sweep->results) == FASTER_VARIANT && choices->count < MAX_CHOICES)
        choices->names[choices->count++] = "faster";
    choices->current = size_min(sweep->variant, choices->count - 1);
}

static void choose_variant(struct pane *pane, size_t index)
{
    struct sweep_state *const sweep = sweep_of(pane);
    sweep->variant = index < sweep->results.variant_count ? index : FASTER_VARIANT;
    sweep_arrange(pane);
}

static void list_axes(const struct sweep_state *sweep, enum axis_name current,
                      struct choices *choices)
{
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++) {
        if (axis == current)
            choices->current = choices->count;
        if (sweep_varies(&sweep->results, axis))
            choices->names[choices->count++] = axis_word(axis);
    }
}

/* Choosing the other side's axis swaps the two. */
static void choose_axis(const struct sweep_state *sweep, enum axis_name *side,
                        enum axis_name *other, size_t index)
{
    enum axis_name axis = 0;
    while (!sweep_varies(&sweep->results, axis) || index-- > 0)
        axis++;
    if (axis == *other)
        *other = *side;
    *side = axis;
}

static void list_rows(const struct pane *pane, struct choices *choices)
{
    list_axes(sweep_of(pane), sweep_of(pane)->rows, choices);
}

static void list_columns(const struct pane *pane, struct choices *choices)
{
    list_axes(sweep_of(pane), sweep_of(pane)->columns, choices);
}

static void choose_rows(struct pane *pane, size_t index)
{
    struct sweep_state *const sweep = sweep_of(pane);
    choose_axis(sweep, &sweep->rows, &sweep->columns, index);
}

static void choose_columns(struct pane *pane, size_t index)
{
    struct sweep_state *const sweep = sweep_of(pane);
    choose_axis(sweep, &sweep->columns, &sweep->rows, index);
}

bool sweep_has_two_axes(const struct pane *pane)
{
    return sweep_of(pane)->rows != AXIS_COUNT;
}

const struct field sweep_display_field = {"display", "display", .list = list_displays,
                                          .choose = choose_display};
const struct field sweep_metric_field = {"metric", "metric", .list = list_metrics,
                                         .choose = choose_metric};
const struct field sweep_variant_field = {"variant", "variant", .list = list_variants,
                                          .choose = choose_variant};
static const struct field rows_field = {"rows", "rows", .list = list_rows, .choose = choose_rows,
                                        .applies = sweep_has_two_axes};
static const struct field columns_field = {"columns", "columns", .list = list_columns,
                                           .choose = choose_columns, .applies = sweep_has_two_axes};

const struct field *const sweep_choice_fields[] = {
    &sweep_display_field, &sweep_metric_field, &sweep_variant_field,
    &rows_field,          &columns_field,      NULL,
};

const struct field *const sweep_fields[] = {
    &workload_field,
    &dim_field,
    &rank_field,
    &batch_field,
    &adapters_field,
    &dtype_field,
    &cache_field,
    &threads_field,
    &adapter_dtype_field,
    &launch_field,
    &calls_field,
    &sweep_display_field,
    &sweep_metric_field,
    &sweep_variant_field,
    &rows_field,
    &columns_field,
    NULL,
};

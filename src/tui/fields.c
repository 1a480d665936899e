#include "tui/fields.h"

#include <inttypes.h>

#include "advice/decision.h"
#include "base/sizes.h"
#include "base/text.h"
#include "options/values.h"

/* Round numbers: each of `rungs` times every power of `base`. */
struct ladder {
    uint64_t base, rungs[3];
};

static const struct ladder doubling = {2, {1}}, layer_sizes = {2, {1, 3}},
                           decimal = {10, {1, 2, 5}};

static const struct {
    const char *name, *full_name;
    enum axis_name axis;         /* AXIS_COUNT if the plan has none for it */
    unsigned varies;             /* what a workload must vary for it to matter */
    const struct ladder *ladder; /* NULL for a choice of names */
    uint64_t max;
} table[FIELD_COUNT] = {
    [FIELD_WORKLOAD] = {"workload", "workload", AXIS_WORKLOAD, 0, NULL, 0},
    [FIELD_IN] = {"in", "input size", AXIS_DIM, VARIES_SHAPE, &layer_sizes, MAX_DIMENSION},
    [FIELD_OUT] = {"out", "output size", AXIS_DIM, VARIES_SHAPE, &layer_sizes, MAX_DIMENSION},
    [FIELD_RANK] = {"rank", "rank", AXIS_RANK, VARIES_SHAPE, &doubling, MAX_RANK},
    [FIELD_BATCH] = {"batch", "batch", AXIS_BATCH, VARIES_BATCH, &doubling, MAX_BATCH},
    [FIELD_CACHE] = {"cache", "cache mode", AXIS_CACHE, VARIES_SHAPE, NULL, 0},
    [FIELD_CALLS] = {"calls", "calls per adapter", AXIS_COUNT, 0, &decimal, MAX_CALLS},
};

struct choices {
    const char *names[MAX_WORKLOADS];
    size_t count;
};

static struct choices choices_of(const struct fields *fields, enum field field)
{
    const enum device device = fields->plan->device;
    const bool is_cache = field == FIELD_CACHE;
    struct choices choices = {.count = is_cache ? CACHE_MODE_COUNT : catalog_count(device)};
    for (size_t i = 0; i < choices.count; i++)
        choices.names[i] = is_cache ? cache_mode_names[i] : catalog_at(device, i)->name;
    return choices;
}

/* The two sizes share one axis of the plan. */
static uint64_t axis_value(const struct fields *fields, enum field field)
{
    return table[field].axis == AXIS_DIM
               ? plan_dim(fields->values[FIELD_IN], fields->values[FIELD_OUT])
               : fields->values[field];
}

static void set_axis_value(struct fields *fields, enum field field, uint64_t value)
{
    if (table[field].axis == AXIS_DIM) {
        fields->values[FIELD_IN] = value >> 32;
        fields->values[FIELD_OUT] = value & UINT32_MAX;
    } else {
        fields->values[field] = value;
    }
}

struct fields fields_from(const struct options *options)
{
    struct fields fields = {&options->plan, {[FIELD_CALLS] = options->calls}};
    for (enum field field = 0; field < FIELD_CALLS; field++)
        set_axis_value(&fields, field, options->plan.axes[table[field].axis].values[0]);
    return fields;
}

void fields_case(const struct fields *fields, struct case_spec *spec)
{
    struct plan plan = *fields->plan;
    uint64_t values[FIELD_CALLS];
    for (enum field field = 0; field < FIELD_CALLS; field++) {
        values[field] = axis_value(fields, field);
        plan.axes[table[field].axis] = (struct axis){&values[field], 1};
    }
    plan.lineup.with_probes = true;
    plan_case(&plan, 0, spec);
}

const char *field_name(enum field field, bool in_full)
{
    return in_full ? table[field].full_name : table[field].name;
}

struct quantity fields_text(const struct fields *fields, enum field field)
{
    struct quantity quantity;
    if (table[field].ladder)
        text_format(quantity.text, sizeof quantity.text, "%" PRIu64, fields->values[field]);
    else
        text_copy(quantity.text, sizeof quantity.text,
                  choices_of(fields, field).names[fields->values[field]]);
    return quantity;
}

void fields_hint(const struct fields *fields, enum field field, char *hint, size_t size)
{
    if (table[field].ladder) {
        text_format(hint, size, "1 to %" PRIu64, table[field].max);
        return;
    }
    const struct choices choices = choices_of(fields, field);
    hint[0] = '\0';
    for (size_t i = 0; i < choices.count; i++)
        text_append(hint, size, "%s%s", i ? ", " : "", choices.names[i]);
}

bool field_applies(enum field field, const struct case_result *result)
{
    if (field == FIELD_CALLS)
        return decision_applies(result);
    return (result->workload->varies & table[field].varies) == table[field].varies;
}

static uint64_t climb(const struct ladder *ladder, uint64_t value, uint64_t max, bool upward)
{
    uint64_t below = 1, above = max;
    for (uint64_t power = 1; power <= max; power *= ladder->base) {
        for (size_t i = 0; i < COUNT_OF(ladder->rungs); i++) {
            const uint64_t rung = power * ladder->rungs[i];
            if (rung < value && rung > below)
                below = rung;
            if (rung > value && rung < above)
                above = rung;
        }
    }
    return upward ? above : below;
}

static size_t cycle(size_t index, size_t count, bool upward)
{
    if (upward)
        return index + 1 < count ? index + 1 : 0;
    return index > 0 ? index - 1 : count - 1;
}

static bool step_through_list(struct fields *fields, enum field field, bool upward)
{
    if (table[field].axis == AXIS_COUNT)
        return false;
    const struct axis *const axis = &fields->plan->axes[table[field].axis];
    if (axis->count < 2)
        return false;
    size_t index = 0;
    while (index < axis->count && axis->values[index] != axis_value(fields, field))
        index++;
    set_axis_value(fields, field, axis->values[cycle(index, axis->count, upward)]);
    return true;
}

void fields_step(struct fields *fields, enum field field, bool upward)
{
    uint64_t *const value = &fields->values[field];
    if (step_through_list(fields, field, upward))
        return;
    *value = table[field].ladder ? climb(table[field].ladder, *value, table[field].max, upward)
                                 : cycle(*value, choices_of(fields, field).count, upward);
}

bool fields_parse(struct fields *fields, enum field field, const char *text, struct error *error)
{
    const char *const what = table[field].full_name;
    if (table[field].ladder) {
        uint64_t count;
        if (!values_parse_count(text, what, (struct limits){1, table[field].max}, &count, error))
            return false;
        fields->values[field] = count;
        return true;
    }
    const struct choices choices = choices_of(fields, field);
    size_t index;
    if (!text_choose(text, choices.names, choices.count, what, &index, error))
        return false;
    fields->values[field] = index;
    return true;
}

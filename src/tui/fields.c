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
    [FIELD_ADAPTERS] = {"adapters", "adapters", AXIS_ADAPTERS, VARIES_ADAPTERS, &doubling,
                        MAX_ADAPTERS},
    [FIELD_DTYPE] = {"type", "number type", AXIS_DTYPE, 0, NULL, 0},
    [FIELD_CACHE] = {"cache", "cache mode", AXIS_CACHE, VARIES_SHAPE, NULL, 0},
    [FIELD_THREADS] = {"threads", "threads", AXIS_THREADS, VARIES_THREADS, &layer_sizes,
                       MAX_THREADS},
    [FIELD_LAUNCH] = {"launch", "launch mode", AXIS_LAUNCH, 0, NULL, 0},
    [FIELD_CALLS] = {"calls", "calls per adapter", AXIS_COUNT, 0, &decimal, MAX_CALLS},
};

struct choices {
    const char *names[MAX_WORKLOADS];
    uint64_t values[MAX_WORKLOADS];
    size_t count;
};

static const struct workload *workload_of(const struct fields *fields)
{
    return catalog_at(fields->plan->device, fields->values[FIELD_WORKLOAD]);
}

/* NULL past the last. */
static const char *choice_name(const struct fields *fields, enum field field, uint64_t value)
{
    const enum device device = fields->plan->device;
    switch (field) {
    case FIELD_DTYPE:
        return value < DTYPE_COUNT ? dtype_names[value] : NULL;
    case FIELD_CACHE:
        return value < CACHE_MODE_COUNT ? cache_mode_names[value] : NULL;
    case FIELD_LAUNCH:
        return value < LAUNCH_COUNT ? launch_names[value] : NULL;
    default:
        return value < catalog_count(device) ? catalog_at(device, value)->name : NULL;
    }
}

static struct choices choices_of(const struct fields *fields, enum field field)
{
    struct choices choices = {.count = 0};
    for (uint64_t value = 0; choice_name(fields, field, value); value++) {
        if (field == FIELD_DTYPE && !(workload_of(fields)->dtypes & 1u << value))
            continue;
        choices.names[choices.count] = choice_name(fields, field, value);
        choices.values[choices.count++] = value;
    }
    return choices;
}

/* A workload with only f32 ignores the field, which keeps its value for the next. */
static void keep_dtype_on_offer(struct fields *fields)
{
    const struct workload *const workload = workload_of(fields);
    if (workload_has_dtypes(workload) && !(workload->dtypes & 1u << fields->values[FIELD_DTYPE]))
        fields->values[FIELD_DTYPE] = choices_of(fields, FIELD_DTYPE).values[0];
}

static uint64_t max_of(const struct fields *fields, enum field field)
{
    return field == FIELD_THREADS ? size_min(fields->cpus, table[field].max) : table[field].max;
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

struct fields fields_from(const struct options *options, size_t cpus)
{
    struct fields fields = {&options->plan, cpus, {[FIELD_CALLS] = options->calls}};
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

bool field_is_choice(enum field field)
{
    return !table[field].ladder;
}

struct quantity fields_text(const struct fields *fields, enum field field)
{
    struct quantity quantity;
    if (table[field].ladder)
        text_format(quantity.text, sizeof quantity.text, "%" PRIu64, fields->values[field]);
    else
        text_copy(quantity.text, sizeof quantity.text,
                  choice_name(fields, field, fields->values[field]));
    return quantity;
}

void fields_hint(const struct fields *fields, enum field field, char *hint, size_t size)
{
    if (table[field].ladder) {
        text_format(hint, size, "1 to %" PRIu64, max_of(fields, field));
        return;
    }
    const struct choices choices = choices_of(fields, field);
    hint[0] = '\0';
    for (size_t i = 0; i < choices.count; i++)
        text_append(hint, size, "%s%s", i ? ", " : "", choices.names[i]);
}

bool fields_apply(const struct fields *fields, enum field field, const struct case_result *result)
{
    const struct workload *const workload = result->workload;
    if (field == FIELD_CALLS)
        return decision_applies(result);
    if (field == FIELD_DTYPE)
        return workload_has_dtypes(workload);
    if (field == FIELD_LAUNCH)
        return workload->device != DEVICE_CPU;
    return (workload->varies & table[field].varies) == table[field].varies &&
           (field != FIELD_THREADS || fields->cpus > 1);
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

/* The value after this one, or before it, going round. */
static uint64_t cycle(const uint64_t *values, size_t count, uint64_t value, bool upward)
{
    size_t index = 0;
    while (index < count && values[index] != value)
        index++;
    if (upward)
        return values[index + 1 < count ? index + 1 : 0];
    return values[index > 0 ? index - 1 : count - 1];
}

void fields_step(struct fields *fields, enum field field, bool upward)
{
    uint64_t *const value = &fields->values[field];
    const enum axis_name axis = table[field].axis;
    if (axis != AXIS_COUNT && fields->plan->axes[axis].count > 1) {
        const struct axis *const list = &fields->plan->axes[axis];
        set_axis_value(fields, field,
                       cycle(list->values, list->count, axis_value(fields, field), upward));
    } else if (table[field].ladder) {
        *value = climb(table[field].ladder, *value, max_of(fields, field), upward);
    } else {
        const struct choices choices = choices_of(fields, field);
        *value = cycle(choices.values, choices.count, *value, upward);
    }
    keep_dtype_on_offer(fields);
}

bool fields_parse(struct fields *fields, enum field field, const char *text, struct error *error)
{
    const char *const what = table[field].full_name;
    if (table[field].ladder) {
        uint64_t count;
        if (!values_parse_count(text, what, (struct limits){1, max_of(fields, field)}, &count,
                                error))
            return false;
        fields->values[field] = count;
        return true;
    }
    const struct choices choices = choices_of(fields, field);
    size_t index;
    if (!text_choose(text, choices.names, choices.count, what, &index, error))
        return false;
    fields->values[field] = choices.values[index];
    keep_dtype_on_offer(fields);
    return true;
}

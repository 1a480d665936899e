#include "features/live/kept_cases.h"

#include <string.h>

#include "base/text.h"
#include "report/axes.h"

static bool has_shape_of(const struct kept_case *kept, const struct case_result *result)
{
    return strcmp(case_title(kept->workload, &kept->problem).text,
                  case_title(result->workload, &result->problem).text) == 0;
}

struct kept_case *kept_cases_pin_of(const struct kept_cases *all, const struct case_result *result)
{
    for (size_t i = 0; i < all->count; i++) {
        struct kept_case *const kept = all->newest_first[i];
        if (kept->pin && kept->started == result->started && has_shape_of(kept, result))
            return kept;
    }
    return NULL;
}

static size_t slot_for(struct kept_cases *all, const struct case_result *result)
{
    size_t oldest = 0;
    for (size_t i = 0; i < all->count; i++) {
        if (all->newest_first[i]->pin)
            continue;
        if (has_shape_of(all->newest_first[i], result))
            return i;
        oldest = i;
    }
    if (all->count == MAX_KEPT_CASES)
        return oldest;
    all->newest_first[all->count] = &all->cases[all->count];
    return all->count++;
}

static void copy_case(struct kept_case *kept, const struct snapshot *snapshot)
{
    const struct case_result *const result = &snapshot->result;
    kept->workload = result->workload;
    kept->problem = result->problem;
    kept->started = result->started;
    kept->sampled_ns = result->sampled_ns;
    kept->variant_count = 0;
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        if (row->failed || row->samples == 0)
            continue;
        struct kept_variant *const variant = &kept->variants[kept->variant_count++];
        text_copy(variant->name, sizeof variant->name, row->variant.name);
        variant->ns = row->ns;
        variant->resolution_ns = result->clock_cost_ns / (double)row->calls_per_sample;
        variant->histogram = snapshot->plots[i].histogram;
    }
}

struct kept_case *kept_cases_add(struct kept_cases *all, const struct snapshot *snapshot)
{
    const struct case_result *const result = &snapshot->result;
    if (result->rounds < PAIRED_MIN_ROUNDS || result->stop == STOP_ERROR)
        return NULL;
    struct kept_case *const pinned = kept_cases_pin_of(all, result);
    if (pinned && pinned->sampled_ns == result->sampled_ns)
        return pinned;
    size_t place = slot_for(all, result);
    struct kept_case *const kept = all->newest_first[place];
    for (; place > 0; place--)
        all->newest_first[place] = all->newest_first[place - 1];
    all->newest_first[0] = kept;
    copy_case(kept, snapshot);
    return kept;
}

struct kept_case *kept_cases_pinned(const struct kept_cases *all, int pin)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->newest_first[i]->pin == pin)
            return all->newest_first[i];
    return NULL;
}

bool kept_cases_toggle_pin(const struct kept_cases *all, struct kept_case *kept,
                           struct error *error)
{
    int pin = 'A';
    while (kept_cases_pinned(all, pin))
        pin++;
    if (!kept->pin && pin == 'A' + MAX_PINS)
        return FAIL(error, "%d cases are pinned already: unpin one first", MAX_PINS);
    kept->pin = kept->pin ? 0 : pin;
    return true;
}

const struct kept_case *kept_cases_previous_shape(const struct kept_cases *all,
                                                  const struct case_result *result)
{
    for (size_t i = 0; i < all->count; i++)
        if (!has_shape_of(all->newest_first[i], result))
            return all->newest_first[i];
    return NULL;
}

const struct kept_variant *kept_cases_variant(const struct kept_case *kept, const char *name)
{
    for (size_t i = 0; i < kept->variant_count; i++)
        if (strcmp(kept->variants[i].name, name) == 0)
            return &kept->variants[i];
    return NULL;
}

static struct case_title differences(const struct kept_case *kept, const struct case_result *result)
{
    const unsigned axes =
        axes_differing(kept->workload, &kept->problem, result->workload, &result->problem);
    if (axes)
        return axes_describe(axes, kept->workload, &kept->problem);
    return has_shape_of(kept, result) ? (struct case_title){"this shape"}
                                      : case_title(kept->workload, &kept->problem);
}

struct remark kept_cases_compare(const struct kept_case *kept, const struct case_result *result,
                                 size_t row)
{
    const struct variant_result *const now = &result->variants[row];
    const struct kept_variant *const then = kept_cases_variant(kept, now->variant.name);
    struct remark remark = {""};
    SAY(&remark, "(%s): %s %s.", differences(kept, result).text, now->variant.name,
        then ? units_duration(then->ns.median).text : "was not timed");
    const double change = then && !now->failed ? now->ns.median / then->ns.median - 1 : (double)NAN;
    if (isfinite(change))
        SAY(&remark, " Now %s%s, unpaired.", change < 0 ? "-" : "+",
            units_percent(fabs(change)).text);
    return remark;
}

#include "features/check/verdicts.h"

#include <string.h>

#include "base/array.h"
#include "model/module_name.h"

static bool is_compared(const struct check_row *row)
{
    return row->sums[SUM_UNDER] > 0 || row->flaws[FLAW_OTHER_SHAPE] > 0;
}

/* One module with heavy tails may round worse than is usual, so alone it must be far off. */
static void judge_module(struct check_row *row, bool has_other_base)
{
    row->verdict =
        has_other_base && check_row_has_other_base(row) ? MERGE_OTHER_BASE : check_row_judge(row);
    row->verdicts[row->verdict] = is_compared(row);
    if (!row->finding && row->verdict == MERGE_UNKNOWN && is_compared(row))
        row->finding = "rounding noise hides its update";
}

const struct check_row *verdicts_worst_module(const struct adapter_check *check)
{
    const struct check_row *worst = NULL;
    for (size_t i = 0; i < check->module_count; i++) {
        const struct check_row *const row = &check->modules[i];
        if (row->verdict > MERGE_MERGED && !check_row_is_rounded_in_16_bits(row) &&
            (!worst || row->sums[SUM_COMPARED] > worst->sums[SUM_COMPARED]))
            worst = row;
    }
    return worst;
}

/* Modules that were left out, or merged twice, can hide in a mean that is near 1. */
static enum merge_verdict judge_total(const struct adapter_check *check)
{
    const struct check_row *const total = &check->total;
    const enum merge_verdict pooled = check_row_judge(total);
    if (pooled == MERGE_UNKNOWN && total->sums[SUM_COMPARED] > 0)
        return MERGE_TOO_WEAK;
    const struct check_row *const faulty = verdicts_worst_module(check);
    if (pooled != MERGE_MERGED || !faulty)
        return pooled;
    return faulty->verdict == MERGE_TOO_STRONG ? MERGE_TOO_STRONG : MERGE_TOO_WEAK;
}

/* Starts from the last kind, since a stack's experts follow each other. NULL without memory. */
static struct check_row *kind_of(struct adapter_check *check, const struct adapter_module *pair)
{
    const struct module_name name = module_name_generic(pair->module);
    for (size_t i = check->kind_count; i > 0; i--)
        if (strcmp(check->kinds[i - 1].name, name.text) == 0)
            return &check->kinds[i - 1];
    struct check_row *const kinds = array_make_room(check->kinds, check->kind_count, sizeof *kinds);
    if (!kinds)
        return NULL;
    check->kinds = kinds;
    kinds[check->kind_count] = check_row_named(name.text);
    return &kinds[check->kind_count++];
}

bool verdicts_give(struct adapter_check *check, struct error *error)
{
    struct check_row unjudged = check_row_named("");
    for (size_t i = 0; i < check->module_count; i++)
        check_row_add(&unjudged, &check->modules[i]);
    const bool has_other_base = check_row_has_other_base(&unjudged);
    for (size_t i = 0; i < check->module_count; i++) {
        struct check_row *const kind = kind_of(check, &check->adapter.pairs[i]);
        if (!kind) {
            error_out_of_memory(error);
            return false;
        }
        judge_module(&check->modules[i], has_other_base);
        check_row_add(kind, &check->modules[i]);
        check_row_add(&check->total, &check->modules[i]);
    }
    check->total.verdict =
        has_other_base || check->has_other_norms ? MERGE_OTHER_BASE : judge_total(check);
    return true;
}

#include "features/check/columns.h"

#include <math.h>

#include "base/sizes.h"
#include "features/check/remarks.h"

/* Empty for an adapter, and a merge, with nothing to fix. */
static struct remark findings_of(const struct adapter_check *check)
{
    struct remark findings = {""};
    if (!adapter_check_passes(check))
        findings = check_answer(check);
    for (enum check_topic topic = 0; topic < CHECK_ON_OUTPUTS; topic++) {
        const struct remark remark = check_say(check, topic);
        SAY(&findings, "%s%s", *findings.text && *remark.text ? " " : "", remark.text);
    }
    return findings;
}

static void add_scores(struct record *record, const struct adapter_check *check, bool is_total)
{
    const struct model_scores *const scores = check->scores;
    const struct {
        const char *column;
        double value;
    } figures[] = {{"nll_base", scores[CHECKED_BASE].loss},
                   {"nll_adapted", scores[CHECKED_ADAPTED].loss},
                   {"nll_merged", scores[CHECKED_MERGED].loss},
                   {"kl_adapter", scores[CHECKED_BASE].divergence},
                   {"kl_merged", scores[CHECKED_MERGED].divergence}};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        record_real(record, figures[i].column, is_total ? figures[i].value : (double)NAN);
    record_amount(record, "tokens", is_total ? (double)check->predicted_tokens : 0);
}

static void fill(const void *source, size_t index, struct record *record)
{
    static const char *const kept_columns[TRIED_WAYS] = {"keeps_16_bits", "keeps_merge_first_q8_0",
                                                         "keeps_merge_first_q4_0",
                                                         "keeps_into_q8_0", "keeps_into_q4_0"};
    const struct adapter_check *const check = source;
    const bool is_total = index == check->module_count;
    const struct check_row *const row = is_total ? &check->total : &check->modules[index];
    const struct remark findings = is_total ? findings_of(check) : (struct remark){""};
    record_text(record, "module", row->name);
    record_count(record, "rank", !is_total, row->most_rank);
    record_count(record, "rank_used", !is_total && !row->flaws[FLAW_NOT_FINITE], row->most_used);
    record_real(record, "update_rms", check_row_rms(row));
    record_real(record, "relative_size", check_row_relative_size(row));
    record_real(record, "survival", check_row_survival(row));
    record_real(record, "noise", check_row_noise(row));
    record_text(record, "verdict", merge_verdict_names[row->verdict]);
    record_text(record, "findings", is_total ? findings.text : row->finding);
    add_scores(record, check, is_total);
    for (enum tried_way way = 0; way < TRIED_WAYS; way++)
        record_real(record, kept_columns[way],
                    check->adapter.cannot_merge ? (double)NAN : check_row_kept(row, way));
    record_format(record);
}

struct records check_records(const struct adapter_check *check)
{
    return (struct records){check->module_count + 1, fill, check};
}

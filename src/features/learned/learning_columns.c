#include "features/learned/learning_columns.h"

static void add_shape(struct record *record, const struct workload *workload,
                      const struct problem *problem)
{
    record_text(record, "workload", workload ? workload->name : NULL);
    record_count(record, "in", true, problem->in);
    record_count(record, "out", true, problem->out);
    record_count(record, "rank", workload && workload_has_rank(workload), problem->rank);
    record_count(record, "batch", true, problem->batch);
}

static void fill_fusion(const void *source, size_t row, struct record *record)
{
    const struct fusion_rows *const rows = source;
    const struct fusion *const fusion = &rows->fusions[row];
    const struct estimate calls =
        fusion->weighs_merging ? fusion->decision.break_even : UNKNOWN_ESTIMATE;
    const struct merge_outcome loss =
        fusion->weighs_merging ? fusion->decision.loss.worst : UNKNOWN_MERGE_OUTCOME;
    add_shape(record, fusion->workload, &fusion->problem);
    record_text(record, "dtype", dtype_name(fusion->problem.dtype));
    record_text(record, "decision", choice_name(fusion->choice));
    record_real(record, "predicted_benefit", fusion->prediction.benefit);
    record_real(record, "benefit", fusion->benefit.value);
    record_real(record, "benefit_low", fusion->benefit.low);
    record_real(record, "benefit_high", fusion->benefit.high);
    record_real(record, "threshold", fusion->threshold);
    record_real(record, "break_even_calls", calls.value);
    record_text(record, "reason", fusion->reason);
    record_count(record, "prediction_records", true, fusion->prediction.records);
    record_count(record, "passes_saved", true, fusion->passes_saved);
    record_real(record, "break_even_low", calls.low);
    record_real(record, "break_even_high", calls.high);
    record_real(record, "survival", loss.survival);
    record_real(record, "requantising_noise", loss.noise);
    record_real(record, "kl_nats", loss.kl);
    record_real(record, "adapter_size", loss.size);
    columns_add_flags(record, "", fusion->provenance);
    columns_add_setting(record, &fusion->problem, rows->facts);
    record_real(record, "survival_merge_first", loss.survival_merge_first);
}

struct records fusion_columns_of(const struct fusion_rows *rows)
{
    return (struct records){rows->count, fill_fusion, rows};
}

void fusion_columns_name(struct record *record)
{
    fill_fusion(&(struct fusion_rows){columns_blank().facts, &(struct fusion){.size = 0}, 1}, 0,
                record);
}

static void fill_step(const void *source, size_t row, struct record *record)
{
    const struct step_rows *const rows = source;
    const struct tuner_step *const step = &rows->steps[row];
    add_shape(record, step->workload, &step->problem);
    record_text(record, "knob", step->knob);
    record_text(record, "from", step->from);
    record_text(record, "to", step->to);
    record_text(record, "reason", step->reason ? step->reason : "a check on the kept settings");
    record_real(record, "gain", step->gain.value);
    record_real(record, "gain_low", step->gain.low);
    record_real(record, "gain_high", step->gain.high);
    record_text(record, "status", step_status_names[step->status]);
    record_text(record, "outcome", step->outcome);
    record_real(record, "predicted_most_gain", step->most_gain);
    record_text(record, "risk", step->risk);
    record_real(record, "stability", step->stability);
    record_text(record, "dtype", dtype_name(step->problem.dtype));
    columns_add_setting(record, &step->problem, rows->facts);
}

struct records step_columns_of(const struct step_rows *rows)
{
    return (struct records){rows->count, fill_step, rows};
}

void step_columns_name(struct record *record)
{
    fill_step(&(struct step_rows){columns_blank().facts, &(struct tuner_step){.knob = NULL}, 1}, 0,
              record);
}

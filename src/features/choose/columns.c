/* The rows of `model --choose`. */
#include "features/choose/report.h"
#include "features/cost/remarks.h"
#include "features/train/report.h"

static void fill(const void *source, size_t index, struct record *record)
{
    const struct choice_rows *const rows = source;
    const struct chooser *const chooser = rows->chooser;
    const struct model_cost *const cost = &chooser->cost;
    const struct training_options *const training = chooser->request.training;
    const struct adapter_choice *const choice = &chooser->choices[index];
    const struct cost_group group = model_cost_group(cost, 0);
    const struct train_step step = chooser_step(chooser, choice);
    struct provenance provenance =
        cost_summarise(cost, index % cost->group_count, &chooser->budgets).provenance;
    struct check checks[MAX_CHECKS];
    if (training->trains)
        provenance_add(&provenance, train_time_of(&chooser->timings, &step, 0).provenance);
    record_text(record, "targets", choice->set->targets);
    record_count(record, "rank", true, choice->rank);
    record_whole(record, "parameters", choice->parameters);
    record_whole(record, "adapter_bytes", choice->file_bytes);
    record_text(record, "impl", model_cost_leader(cost)->name);
    record_real(record, "overhead_pct", 100 * choice->serving.overhead.value);
    record_real(record, "overhead_low_pct", 100 * choice->serving.overhead.low);
    record_real(record, "overhead_high_pct", 100 * choice->serving.overhead.high);
    record_text(record, "train_impl",
                training->trains ? chooser->timings.providers[0]->name : NULL);
    record_real(record, "step_ns", choice->step_ns);
    record_real(record, "tokens_per_s", train_tokens_per_s(&step, choice->step_ns));
    record_whole(record, "peak_bytes", choice->peak_bytes);
    record_whole(record, "served_adapters", choice->served_adapters);
    record_boolean(record, "fits", choice->grade != GRADE_UNMEASURABLE,
                   choice->grade == GRADE_PASSED);
    record_boolean(record, "largest", true, choice->is_largest);
    record_boolean(record, "selected", true, choice == chooser_best(chooser));
    columns_add_checks(record, checks, chooser_check(chooser, choice, checks));
    record_count(record, "batch", true, group.batch);
    record_count(record, "tokens", training_has_sequences(training), training->tokens);
    record_text(record, "dtype", model_cost_type_name(cost, 0).text);
    record_text(record, "adapter_dtype", adapter_dtype_names[group.adapter_dtype]);
    record_boolean(record, "checkpointing", training->trains, training->checkpoints);
    columns_add_flags(record, "", provenance);
    columns_add_setting(
        record, &(struct problem){.threads = group.threads, .cache = model_cost_cache(cost)},
        rows->facts);
    record_text(record, "model", cost->model->name);
}

struct records choice_columns_of(const struct choice_rows *rows)
{
    return (struct records){rows->chooser->count, fill, rows};
}

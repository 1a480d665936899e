/* The rows of `model --train`. */
#include "features/train/report.h"

static const char *const part_names[TRAIN_PART_COUNT + 1] = {
    [PART_FORWARD] = "frozen_forward",
    [PART_BACKWARD] = "frozen_backward",
    [PART_ADAPTER_FORWARD] = "adapter_forward",
    [PART_ADAPTER_BACKWARD] = "adapter_backward",
    [PART_ATTENTION] = "attention",
    [PART_ELEMENTWISE] = "norms_and_activations",
    [PART_HEAD] = "head_and_loss",
    [PART_RECOMPUTE] = "recompute",
    [PART_ADAMW] = "adamw",
    [TRAIN_PART_COUNT] = "total",
};

static const char *const memory_columns[MEMORY_PART_COUNT] = {
    [MEMORY_BASE] = "base_bytes",
    [MEMORY_ADAPTER] = "adapter_bytes",
    [MEMORY_GRADIENTS] = "gradient_bytes",
    [MEMORY_OPTIMISER] = "optimizer_bytes",
    [MEMORY_ACTIVATIONS] = "activation_bytes",
    [MEMORY_LOGITS] = "logit_bytes",
    [MEMORY_BACKWARD] = "backward_bytes",
};

/* That every module has, or 0. */
static size_t common_rank(const struct train_step *step)
{
    const size_t rank = train_step_rank(step, step->adapter->modules);
    for (size_t i = 0; i < step->adapter->module_count; i++)
        if (train_step_rank(step, &step->adapter->modules[i]) != rank)
            return 0;
    return rank;
}

static void add_memory(struct record *record, const struct train_memory *memory, bool is_total)
{
    record_whole(record, "peak_bytes", is_total ? memory->peak : (double)NAN);
    for (enum memory_part part = 0; part < MEMORY_PART_COUNT; part++)
        record_whole(record, memory_columns[part], is_total ? memory->parts[part] : (double)NAN);
}

static void fill(const void *source, size_t index, struct record *record)
{
    const struct train_rows *const rows = source;
    const struct train_step *const step = rows->step;
    const size_t place = index / COUNT_OF(part_names), part = index % COUNT_OF(part_names);
    const struct provider *const provider = rows->timings->providers[place];
    struct train_time time = train_time_of(rows->timings, step, place);
    const struct train_memory memory = train_memory_of(step);
    const bool is_total = part == TRAIN_PART_COUNT;
    const double ns = is_total ? time.total : time.parts[part];
    record_text(record, "module", part_names[part]);
    record_text(record, "impl", provider->name);
    record_amount(record, "rank", (double)common_rank(step));
    record_count(record, "batch", true, step->sequences);
    record_count(record, "tokens", true, step->tokens);
    record_text(record, "dtype", train_step_type_name(step));
    record_boolean(record, "checkpointing", true, step->checkpoints);
    record_real(record, "step_ns", ns);
    record_real(record, "share_pct", 100 * ns / time.total);
    record_real(record, "tokens_per_s", is_total ? train_tokens_per_s(step, ns) : (double)NAN);
    add_memory(record, &memory, is_total);

    char flags[64];
    text_format(flags, sizeof flags, "%s%s%s",
                provider->is_blas && rows->facts->weak_baseline[0] ? " weak_baseline" : "",
                provider_has_dtype(provider, step->dtype) ? "" : " ran_f32",
                time.borrowed & (is_total ? ~0u : 1u << part) ? " ran_ours" : "");
    if (time.provenance.weak_library != provider->title)
        time.provenance.weakness = NULL;
    columns_add_flags(record, flags, time.provenance);

    struct check checks[MAX_CHECKS];
    const size_t count = is_total && place == 0 ? rows->budgets->count : 0;
    for (size_t i = 0; i < count; i++)
        checks[i] = train_check(rows->budgets->list[i], ns, memory.peak);
    columns_add_checks(record, checks, count);
    columns_add_setting(
        record,
        &(struct problem){.threads = step->threads,
                          .cache =
                              (enum cache_mode)rows->timings->plan->axes[AXIS_CACHE].values[0]},
        rows->facts);
    record_text(record, "model", step->model->name);
    record_text(record, "kernel", time.kernel);
}

struct records train_columns_of(const struct train_rows *rows)
{
    return (struct records){rows->timings->provider_count * COUNT_OF(part_names), fill, rows};
}

#include "features/train/report.h"

static const char *const memory_titles[MEMORY_PART_COUNT] = {
    [MEMORY_BASE] = "base weights",
    [MEMORY_ADAPTER] = "adapter",
    [MEMORY_GRADIENTS] = "its gradients",
    [MEMORY_OPTIMISER] = "AdamW's state",
    [MEMORY_ACTIVATIONS] = "saved activations",
    [MEMORY_LOGITS] = "logits and loss",
    [MEMORY_BACKWARD] = "one block's backward pass",
};

static const char *const part_titles[TRAIN_PART_COUNT] = {
    [PART_FORWARD] = "frozen weights, forward",
    [PART_BACKWARD] = "frozen weights, backward",
    [PART_ADAPTER_FORWARD] = "adapter, forward",
    [PART_ADAPTER_BACKWARD] = "adapter's gradients",
    [PART_ATTENTION] = "attention",
    [PART_ELEMENTWISE] = "norms and activations",
    [PART_HEAD] = "head and loss",
    [PART_RECOMPUTE] = "recomputing",
    [PART_ADAMW] = "AdamW",
};

/* The context is the estimates without checkpointing and with it. */
static void fill_memory_row(const void *context, size_t row, struct table_cell *cells)
{
    const struct train_memory *const both = context;
    const bool is_peak = row == MEMORY_PART_COUNT;
    cells[0] = cell_text(is_peak ? "peak" : memory_titles[row]);
    for (size_t i = 0; i < 2; i++)
        cells[1 + i] = cell_number(is_peak ? both[i].peak : both[i].parts[row]);
}

struct remark train_memory_advice(const struct train_step *step, double limit)
{
    struct train_step least = *step;
    struct remark advice = {""};
    least.checkpoints = true;
    if (train_memory_of(&least).peak <= limit) {
        SAY(&advice, "add --checkpointing");
        return advice;
    }
    const enum dtype smaller[] = {DTYPE_BF16, DTYPE_NF4};
    for (size_t i = 0; i < COUNT_OF(smaller); i++) {
        least.choice = least.dtype = smaller[i];
        if (step->dtype != DTYPE_NF4 && train_memory_of(&least).peak <= limit) {
            SAY(&advice, "it does with --dtype %s and --checkpointing", dtype_name(smaller[i]));
            return advice;
        }
    }
    least.tokens = least.sequences = 1;
    if (train_memory_of(&least).peak > limit)
        SAY(&advice, "the weights alone are too large, even in nf4");
    else
        SAY(&advice, "lower --batch or --tokens%s",
            step->dtype == DTYPE_NF4 ? "" : ", or give --dtype nf4 too");
    return advice;
}

static void say_whether_it_fits(struct remark *answer, const struct train_step *step,
                                const struct train_memory *both, double limit)
{
    const bool checkpoints = step->checkpoints;
    const bool needs_checkpoints = !checkpoints && both[0].peak > limit;
    const double peak = both[checkpoints || needs_checkpoints].peak;
    if (peak > limit) {
        SAY(answer, " It does not fit in %s: %s.", units_bytes(limit).text,
            train_memory_advice(step, limit).text);
        return;
    }
    SAY(answer, " It fits in %s%s", units_bytes(limit).text,
        needs_checkpoints ? " only with --checkpointing" : "");
    SAY(answer, "%s.",
        train_memory_is_close(peak, limit) ? ", by less than the estimate may be off" : "");
}

/* Without checkpointing, and with it. */
static void estimate_both(struct train_step step, struct train_memory both[2])
{
    for (size_t i = 0; i < 2; i++) {
        step.checkpoints = i;
        both[i] = train_memory_of(&step);
    }
}

struct remark train_memory_answer(const struct train_step *step, double limit)
{
    struct train_memory both[2];
    struct remark answer = {""};
    estimate_both(*step, both);
    SAY(&answer, "In %s, PEFT needs an estimated %s %s checkpointing, and %s %s it.",
        train_memory_keeps_type(step) ? dtype_name(step->dtype) : "bf16",
        units_bytes(both[step->checkpoints].peak).text, step->checkpoints ? "with" : "without",
        units_bytes(both[!step->checkpoints].peak).text, step->checkpoints ? "without" : "with");
    if (limit > 0)
        say_whether_it_fits(&answer, step, both, limit);
    if (!train_memory_keeps_type(step))
        SAY(&answer, " It cannot train on llama.cpp's types; --dtype nf4 is QLoRA.");
    return answer;
}

void train_print_memory(struct printer *printer, const struct train_step *step, double limit)
{
    static const struct table_column columns[] = {{"holds", .is_text = true},
                                                  {"no checkpointing", .format = units_bytes},
                                                  {"checkpointing", .format = units_bytes}};
    struct train_memory both[2];
    estimate_both(*step, both);
    print_title(printer, "Memory for one training step: %s", train_step_title(step, false).text);
    print_answer(printer, train_memory_answer(step, limit).text);
    print_table(printer, &(struct table){columns, COUNT_OF(columns), MEMORY_PART_COUNT + 1,
                                         .context = both, .fill_row = fill_memory_row});
    print_sentences(printer, "The peak is under the sum, since the logits are freed before the "
                             "backward pass makes its gradients.");
    print_sentences(printer, train_memory_on_qlora(step).text);
}

struct remark train_memory_on_qlora(const struct train_step *step)
{
    struct remark remark = {""};
    if (step->dtype == DTYPE_NF4)
        SAY(&remark,
            "All but the quantised weights count as bf16. PEFT's prepare_model_for_kbit_training() "
            "widens them to f32, and the peak %s checkpointing is then an estimated %s.",
            step->checkpoints ? "with" : "without",
            units_bytes(train_memory_widened(step).peak).text);
    return remark;
}

struct remark train_memory_caveats(const struct train_step *step)
{
    struct remark caveats = {
        "The memory is that of the tensors, with the adapter and AdamW in f32. "
        "Python, PyTorch and a GPU's context need theirs beside it."};
    if (step->design.features & ATTENTION_DROPOUT)
        SAY(&caveats, " This model has dropout in attention, so on a CPU PyTorch keeps a tokens x "
                      "tokens matrix for each head; a GPU needs less.");
    if (step->dtype == DTYPE_NF4 && step->model->sizes[SIZE_EXPERTS] > 0)
        SAY(&caveats, " The experts count as nf4, which needs a module for each, as in "
                      "transformers 4.");
    return caveats;
}

struct time_table {
    size_t part_count;
    enum train_part parts[TRAIN_PART_COUNT];
    size_t provider_count;
    struct train_time times[MAX_PROVIDERS];
};

enum { PART, TIME, SHARE, FIRST_OTHER };

static void fill_time_row(const void *context, size_t row, struct table_cell *cells)
{
    const struct time_table *const table = context;
    const bool is_total = row == table->part_count;
    const enum train_part part = table->parts[is_total ? 0 : row];
    cells[PART] = cell_text(is_total ? "total" : part_titles[part]);
    for (size_t i = 0; i < table->provider_count; i++) {
        const struct train_time *const time = &table->times[i];
        const double ns = is_total ? time->total : time->parts[part];
        const bool is_borrowed = is_total ? time->borrowed : time->borrowed & 1u << part;
        cells[i == 0 ? TIME : FIRST_OTHER + i - 1] =
            isnan(ns) ? cell_number(NAN)
                      : cell_format("%s%s", is_borrowed ? "+" : "", units_duration(ns).text);
    }
    if (!is_total)
        cells[SHARE] = cell_number(table->times->parts[part] / table->times->total);
}

static struct remark time_answer(const struct train_timings *timings, const struct train_step *step,
                                 const struct train_time *time)
{
    const double *const parts = time->parts;
    struct remark answer = {""};
    if (isnan(time->total))
        return answer;
    SAY(&answer,
        "A step takes an estimated %s on %s: %s tokens a second. The adapter and its update are %s "
        "of that.",
        units_duration(time->total).text, train_timings_where(timings),
        units_number(train_tokens_per_s(step, time->total)).text,
        units_percent(
            (parts[PART_ADAPTER_FORWARD] + parts[PART_ADAPTER_BACKWARD] + parts[PART_ADAMW]) /
            time->total)
            .text);
    if (time->provenance.disturbances)
        SAY(&answer, " The machine disturbed some cases (%s), so it may be too high.",
            remark_on_causes(time->provenance.disturbances).text);
    if (!timings->providers[0]->is_runtime)
        SAY(&answer, " That is not your trainer: --impl torch times your PyTorch.");
    return answer;
}

void train_print_time(struct printer *printer, const struct train_timings *timings,
                      const struct train_step *step)
{
    struct time_table table = {.provider_count = timings->provider_count};
    struct quantity headings[MAX_PROVIDERS];
    struct table_column columns[FIRST_OTHER + MAX_PROVIDERS] = {
        [PART] = {"part", .is_text = true}, [SHARE] = {"share", .format = units_percent}};
    for (enum train_part part = 0; part < TRAIN_PART_COUNT; part++)
        if (part != PART_RECOMPUTE || step->checkpoints)
            table.parts[table.part_count++] = part;
    for (size_t i = 0; i < timings->provider_count; i++) {
        const struct provider *const provider = timings->providers[i];
        table.times[i] = train_time_of(timings, step, i);
        headings[i] = quantity_format("%s%s", provider->title,
                                      provider_has_dtype(provider, step->dtype) ? "" : " f32");
        columns[i == 0 ? TIME : FIRST_OTHER + i - 1] =
            (struct table_column){headings[i].text, .drop_order = (int)i, .format = units_duration};
    }
    print_title(printer, "Time for one training step on this CPU: %s",
                train_step_title(step, true).text);
    print_answer(printer, time_answer(timings, step, table.times).text);
    print_table(printer, &(struct table){columns, FIRST_OTHER + timings->provider_count - 1,
                                         table.part_count + 1, .context = &table,
                                         .fill_row = fill_time_row});
    print_sentences(printer,
                    "+ marks a time with loraprof's kernels for all that the library lacks.");
    print_sentences(printer, remark_on_weakness(table.times->provenance).text);
}

struct remark train_time_caveats(const struct train_timings *timings, const struct train_step *step)
{
    const struct train_time time = train_time_of(timings, step, 0);
    struct remark caveats = {"Each operation is timed on a slice of random values, and scaled."};
    if (timings->providers[0]->is_runtime && *time.kernel)
        SAY(&caveats, " The first layer ran on %s.", time.kernel);
    if (step->adapter->has_dropout ||
        step->design.features & (ATTENTION_DROPOUT | RESIDUAL_DROPOUT))
        SAY(&caveats, " Only PyTorch's time includes dropout.");
    if (step->model->sizes[SIZE_EXPERTS] > 0)
        SAY(&caveats,
            " Tokens are taken to choose their experts evenly, and routing them is left out.");
    return caveats;
}

struct remark train_time_in_words(const struct train_time *time)
{
    struct remark words = {""};
    for (unsigned left = (1u << TRAIN_PART_COUNT) - 1; left && !isnan(time->total);) {
        size_t largest = (size_t)__builtin_ctz(left);
        for (size_t part = largest; part < TRAIN_PART_COUNT; part++)
            largest =
                left & 1u << part && time->parts[part] > time->parts[largest] ? part : largest;
        left &= ~(1u << largest);
        if (time->parts[largest] > 0)
            SAY(&words, "%s%s %s", *words.text ? "; " : "",
                units_percent(time->parts[largest] / time->total).text, part_titles[largest]);
    }
    return words;
}

struct check train_check(struct budget budget, double step_ns, double peak_bytes)
{
    if (budget.metric == METRIC_MEDIAN || budget.metric == METRIC_MEMORY)
        return budget_check(budget, budget.metric == METRIC_MEDIAN ? step_ns : peak_bytes,
                            "an operation was not measured");
    return budget_check_unmeasurable(budget,
                                     budget.metric == METRIC_OVERHEAD
                                         ? "it is for serving: drop --train, or add --choose"
                                         : "a training step has only a median and a memory");
}

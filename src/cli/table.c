#include "cli/table.h"

#include <inttypes.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/width.h"

/* The main columns fit 80. The others are left out where a terminal would wrap them. */
#define MAIN_FORMAT "  %-10s%8s%9s%8s%7s  %-21s %-*s"
#define MORE_FORMAT "%7s  %s"

enum { VERDICT_WIDTH = 12, WIDTH_BEFORE_KERNEL = 89 };

void table_print_machine(FILE *stream, const struct device_facts *facts)
{
    fprintf(stream, "%s; %s", facts->processor[0] ? facts->processor : "unknown processor",
            facts->blas);
    if (facts->blas_core[0])
        fprintf(stream, ", %s kernel", facts->blas_core);
    fputc('\n', stream);
}

static void print_modules(FILE *stream, const struct problem *problem, const struct model *model)
{
    const char *separator = ": ";
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        const char *const dot = strrchr(layer->module, '.');
        if (layer->role != ROLE_BLOCK || layer->in != problem->in || layer->out != problem->out)
            continue;
        fprintf(stream, "%s%zu x %s", separator, layer->count, dot ? dot + 1 : layer->module);
        separator = ", ";
    }
}

static struct quantity speedup_text(const struct variant_result *row)
{
    const struct estimate speedup = row->versus[VERSUS_BASELINE].speedup;
    struct quantity text = {""};
    if (!isnan(speedup.value))
        text_format(text.text, sizeof text.text, "%sx", units_ratio(speedup.value).text);
    if (!isnan(speedup.low))
        text_append(text.text, sizeof text.text, " (%s-%s)", units_ratio(speedup.low).text,
                    units_ratio(speedup.high).text);
    return text;
}

static const char *verdict_text(const struct case_result *result, const struct variant_result *row)
{
    const struct comparison *const versus = &row->versus[VERSUS_BASELINE];
    if (versus->exists)
        return verdict_name(versus->verdict);
    return row == result->variants ? "baseline" : "-";
}

static bool fits_all_columns(FILE *stream, const struct case_result *result)
{
    size_t longest = strlen("kernel");
    for (size_t i = 0; i < result->row_count; i++)
        longest = size_max(longest, strlen(result->variants[i].facts.kernel));
    return WIDTH_BEFORE_KERNEL + (int)longest <= width_of(stream);
}

static void print_heading(FILE *stream, bool wide)
{
    fprintf(stream, MAIN_FORMAT, "impl", "median", "p99", "GFLOP/s", "CV", "speedup (95%)",
            wide ? VERDICT_WIDTH : 0, "verdict");
    if (wide)
        fprintf(stream, MORE_FORMAT, "n", "kernel");
    fputc('\n', stream);
}

static void print_row(FILE *stream, const struct case_result *result,
                      const struct variant_result *row, bool wide)
{
    if (row->failed) {
        fprintf(stream, "  %-10s error: %s\n", row->variant.name, row->error.message);
        return;
    }
    fprintf(stream, MAIN_FORMAT, row->variant.name, units_duration(row->ns.median).text,
            units_duration(row->ns.p99).text,
            isnan(row->gflops) ? "-" : units_number(row->gflops).text, units_percent(row->cv).text,
            speedup_text(row).text, wide ? VERDICT_WIDTH : 0, verdict_text(result, row));
    if (wide)
        fprintf(stream, MORE_FORMAT, units_count((double)row->samples).text, row->facts.kernel);
    fputc('\n', stream);
}

static void print_remarks(FILE *stream, const struct case_result *result,
                          const struct variant_result *row)
{
    const struct comparison *const baseline = &row->versus[VERSUS_BASELINE];
    const struct estimate overhead = row->overhead;
    if (baseline->exists && baseline->other != 0)
        fprintf(stream, "  %s is compared with %s.\n", row->variant.name,
                result->variants[baseline->other].variant.name);
    if (!isnan(overhead.low))
        fprintf(stream, "  %s costs %+.1f%% (%+.1f to %+.1f) over %s.\n", row->variant.name,
                100 * overhead.value, 100 * overhead.low, 100 * overhead.high,
                result->variants[row->versus[VERSUS_BARE].other].variant.name);
}

static void print_caveats(FILE *stream, const struct case_result *result)
{
    size_t most_calls = 1;
    bool lacks_p99 = false, is_unsettled = false;
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        const struct comparison *const versus = &row->versus[VERSUS_BASELINE];
        most_calls = size_max(most_calls, row->calls_per_sample);
        lacks_p99 |= !row->failed && isnan(row->ns.p99);
        is_unsettled |= versus->exists && versus->verdict == VERDICT_INCONCLUSIVE;
    }
    if (most_calls > 1)
        fprintf(stream, "  A sample is the mean of up to %zu calls, which narrows p99 and CV.\n",
                most_calls);
    if (lacks_p99)
        fputs("  A p99 takes 100 samples.\n", stream);
    if (is_unsettled && result->stop == STOP_TIME)
        fputs("  A longer --time may settle what is inconclusive.\n", stream);
    if (result->shared_cache)
        fputs("  Other workers were sharing the cache and the memory bus.\n", stream);
}

static void print_ending(FILE *stream, const struct case_result *result)
{
    static const char *const endings[] = {
        [STOP_RUNNING] = "Running",
        [STOP_PRECISE] = "Settled",
        [STOP_CV] = "CV converged",
        [STOP_TIME] = "Reached the time cap",
        [STOP_SAMPLES] = "Reached the sample cap",
        [STOP_INTERRUPTED] = "Interrupted",
        [STOP_ERROR] = "Failed",
    };
    fprintf(stream, "  %s after %" PRIu64 " round%s in %s.", endings[result->stop], result->rounds,
            result->rounds == 1 ? "" : "s", units_duration((double)result->sampled_ns).text);
    if (!isnan(result->conditions.temp_c))
        fprintf(stream, " CPU at %.0f C, thermally %s.", result->conditions.temp_c,
                thermal_name(result->conditions.thermal));
    fputc('\n', stream);
}

void table_print_case(FILE *stream, const struct case_result *result, const struct model *model)
{
    fprintf(stream, "\n%s", case_title(result->workload, &result->problem).text);
    print_modules(stream, &result->problem, model);
    if (result->stop == STOP_ERROR) {
        fprintf(stream, "\n  Not measured: %s.\n", result->error.message);
        return;
    }
    const bool wide = fits_all_columns(stream, result);
    fputc('\n', stream);
    print_heading(stream, wide);
    for (size_t i = 0; i < result->row_count; i++)
        print_row(stream, result, &result->variants[i], wide);
    for (size_t i = 0; i < result->row_count; i++)
        print_remarks(stream, result, &result->variants[i]);
    print_caveats(stream, result);
    print_ending(stream, result);
}

void table_print_advice(FILE *stream, const struct batch_advice *advice)
{
    struct workload without_batch = *advice->workload;
    without_batch.varies &= ~(unsigned)VARIES_BATCH;
    const struct batch_choice *const leanest = &advice->leanest;
    fprintf(stream, "\nBatch sizes for %s on %s\n", advice->implementation,
            case_title(&without_batch, &advice->problem).text);
    fprintf(stream, "  Best for throughput: batch %zu, at %s rows/s\n", advice->fastest.batch,
            units_count(advice->fastest.rows_per_s).text);
    fprintf(stream, "  Best for memory:     batch %zu, which needs %s (%s rows/s per MiB)\n",
            leanest->batch, units_bytes(leanest->memory_bytes).text,
            units_count(leanest->rows_per_s / leanest->memory_bytes * 0x1p20).text);
    fprintf(stream, "  Batch scaling efficiency: %sx the throughput from batch %zu to %zu\n",
            units_number(advice->scaling).text, advice->smallest.batch, advice->largest.batch);
}

#include "cli/table.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

#define ROW_FORMAT "  %-11s%9s%9s%8s%7s%7s  %-23s %-13s"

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

static void print_row(FILE *stream, const struct case_result *result,
                      const struct variant_result *row)
{
    if (row->failed) {
        fprintf(stream, "  %-11s error: %s\n", row->variant.name, row->error.message);
        return;
    }
    fprintf(stream, ROW_FORMAT "%s\n", row->variant.name, units_duration(row->ns.median).text,
            units_duration(row->ns.p99).text,
            isnan(row->gflops) ? "-" : units_number(row->gflops).text, units_percent(row->cv).text,
            units_count((double)row->samples).text, speedup_text(row).text,
            verdict_text(result, row), row->facts.kernel);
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
    if (row->calls_per_sample > 1)
        fprintf(stream, "  %s is timed in groups: each sample is the mean of %zu calls.\n",
                row->variant.name, row->calls_per_sample);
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
    fprintf(stream, "\n" ROW_FORMAT "%s\n", "impl", "median", "p99", "GFLOP/s", "CV", "n",
            "speedup (95%)", "verdict", "kernel");
    for (size_t i = 0; i < result->row_count; i++)
        print_row(stream, result, &result->variants[i]);
    for (size_t i = 0; i < result->row_count; i++)
        print_remarks(stream, result, &result->variants[i]);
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
    fprintf(stream, "  Best for memory:     batch %zu, at %s rows/s for each MiB of its %s\n",
            leanest->batch, units_count(leanest->rows_per_s / leanest->memory_bytes * 0x1p20).text,
            units_bytes(leanest->memory_bytes).text);
    fprintf(stream, "  Batch scaling efficiency: %sx the throughput from batch %zu to %zu\n",
            units_number(advice->scaling).text, advice->smallest.batch, advice->largest.batch);
}

#include "features/run/report.h"

#include <inttypes.h>
#include <string.h>

#include "base/sizes.h"
#include "features/fusion/fusion.h"
#include "features/run/recommend.h"
#include "model/adapter.h"
#include "report/case_table.h"
#include "report/print.h"

enum { MAX_MODULES_NAMED = 8 };

void case_report_print_machine(FILE *stream, const struct device_facts *facts)
{
    fputs(facts->processor[0] ? facts->processor : "unknown processor", stream);
    if (facts->blas[0])
        fprintf(stream, "; %s", facts->blas);
    if (facts->blas_core[0])
        fprintf(stream, ", %s kernel", facts->blas_core);
    fputc('\n', stream);
}

static void print_module(FILE *stream, const char *module, size_t count, size_t earlier)
{
    const char *const dot = strrchr(module, '.');
    fprintf(stream, "%s%zu x %s", earlier > 0 ? ", " : ": ", count, dot ? dot + 1 : module);
}

/* Those of the adapter that have the case's shape and rank, or without one those of the model. */
static void print_modules(FILE *stream, const struct problem *problem, const struct model *model,
                          const struct adapter *adapter)
{
    size_t named = 0;
    for (size_t i = 0; i < adapter->module_count && named < MAX_MODULES_NAMED; i++) {
        const struct adapter_module *const module = &adapter->modules[i];
        if (module->in == problem->in && module->out == problem->out &&
            module->rank == problem->rank)
            print_module(stream, module->module, module->count, named++);
    }
    for (size_t i = 0; adapter->module_count == 0 && i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        if ((layer->role == ROLE_BLOCK || layer->role == ROLE_EXPERT) && layer->in == problem->in &&
            layer->out == problem->out)
            print_module(stream, layer->module, layer->count, named++);
    }
}

static void print_energy(FILE *stream, const struct case_result *result)
{
    static const char *const coverage[ENERGY_SOURCE_COUNT] = {[ENERGY_RAPL] = "every CPU package",
                                                              [ENERGY_BATTERY] =
                                                                  "the whole machine",
                                                              [ENERGY_NVML] = "the whole card"};
    const struct table table = case_energy_table(result);
    print_table(stream, &table);
    fprintf(stream, "  Energy is that of %s (%s), idle power included.\n",
            coverage[result->energy_source], energy_source_name(result->energy_source));
}

static void print_remarks(FILE *stream, const struct case_result *result,
                          const struct variant_result *row)
{
    const struct comparison *const baseline = &row->versus[VERSUS_BASELINE];
    const struct estimate overhead = row->overhead;
    if (baseline->exists && baseline->other != 0)
        fprintf(stream, "  %s is compared with %s.\n", row->variant.name,
                result->variants[baseline->other].variant.name);
    if (row->versus[VERSUS_OURS].exists) {
        const struct comparison *const ours = &row->versus[VERSUS_OURS];
        fprintf(stream, "  %s against %s: %sx (%s to %s), %s.\n", row->variant.name,
                result->variants[ours->other].variant.name, units_ratio(ours->speedup.value).text,
                units_ratio(ours->speedup.low).text, units_ratio(ours->speedup.high).text,
                verdict_name(ours->verdict));
    }
    if (!isnan(overhead.low) && overhead_is_meaningful(row))
        fprintf(stream, "  %s costs %s over %s.\n", row->variant.name,
                change_with_interval(overhead).text,
                result->variants[row->versus[VERSUS_BASE].other].variant.name);
}

static void print_caveats(FILE *stream, const struct case_result *result)
{
    size_t most_calls = 1;
    bool lacks_p99 = false, is_unsettled = false, is_too_small = false;
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        const struct comparison *const versus = &row->versus[VERSUS_BASELINE];
        most_calls = size_max(most_calls, row->calls_per_sample);
        lacks_p99 |= !row->failed && isnan(row->ns.p99);
        if (versus->exists && versus->verdict == VERDICT_INCONCLUSIVE)
            *(comparison_is_settled(versus) ? &is_too_small : &is_unsettled) = true;
    }
    if (most_calls > 1)
        print_formatted(stream,
                        "A sample is the mean of up to %zu calls, which narrows p99 and CV.",
                        most_calls);
    if (lacks_p99)
        print_sentences(stream, "A p99 needs 100 samples.");
    if (is_unsettled && result->stop == STOP_TIME)
        print_sentences(stream, "A longer --time may settle the inconclusive rows.");
    else if (is_too_small)
        print_sentences(stream,
                        "The inconclusive rows differ by less than one run differs from the next, "
                        "so more time will not settle them.");
    if (result->shared_cache)
        print_sentences(stream, "Other workers were sharing the cache and the memory bus.");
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
            plural(result->rounds), units_duration((double)result->sampled_ns).text);
    if (!isnan(result->conditions.temp_c))
        fprintf(stream, " %s at %.0f C, thermally %s.",
                result->workload->device == DEVICE_CPU ? "CPU" : "GPU", result->conditions.temp_c,
                thermal_name(result->conditions.thermal));
    fputc('\n', stream);
}

void case_report_print(FILE *stream, const struct case_result *result, const struct model *model,
                       const struct adapter *adapter)
{
    fprintf(stream, "\n%s", case_title(result->workload, &result->problem).text);
    print_modules(stream, &result->problem, model, adapter);
    if (result->stop == STOP_ERROR) {
        fprintf(stream, "\n  Not measured: %s.\n", result->error.message);
        return;
    }
    fputc('\n', stream);
    const struct table table = case_table(result);
    print_table(stream, &table);
    if (result->energy_source != ENERGY_NONE)
        print_energy(stream, result);
    for (size_t i = 0; i < result->row_count; i++)
        print_remarks(stream, result, &result->variants[i]);
    print_sentences(stream, remark_on_fusing(result).text);
    print_sentences(stream, remark_on_rounding(result).text);
    print_sentences(stream, remark_on_provenance(provenance_of(result)).text);
    print_sentences(stream, remark_on_sizes(result).text);
    print_caveats(stream, result);
    print_ending(stream, result);
    print_sentences(stream, remark_on_disturbance(result).text);
}

void case_report_print_checks(FILE *stream, const struct case_result *result, size_t row,
                              const struct check *checks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        print_formatted(stream, "Budget for %s, %s.", result->variants[row].variant.name,
                        check_describe(&checks[i]).text);
        print_sentences(stream, recommend(result, row, &checks[i]).text);
    }
}

void case_report_print_decision(FILE *stream, const struct case_result *result, uint64_t calls)
{
    struct decision decision;
    decision_make(result, calls, &decision);
    fprintf(stream, "\n  %s\n", decision.headline);
    for (size_t i = 0; i < decision.reason_count; i++)
        print_sentences(stream, decision.reasons[i]);
}

void case_report_print_batches(FILE *stream, const struct batch_advice *advice)
{
    struct workload without_batch = *advice->workload;
    without_batch.varies &= ~(unsigned)VARIES_BATCH;
    const struct batch_choice *const most_per_byte = &advice->most_per_byte;
    fprintf(stream, "\nBatch sizes for %s on %s\n", advice->implementation,
            case_title(&without_batch, &advice->problem).text);
    fprintf(stream, "  Best for throughput: batch %zu, at %s rows/s\n", advice->fastest.batch,
            units_count(advice->fastest.rows_per_s).text);
    fprintf(stream, "  Best for memory:     batch %zu, which needs %s (%s rows/s per MiB)\n",
            most_per_byte->batch, units_bytes(most_per_byte->memory_bytes).text,
            units_count(most_per_byte->rows_per_s_per_mib).text);
    fprintf(stream, "  Batch scaling efficiency: %sx the throughput from batch %zu to %zu\n",
            units_number(advice->scaling).text, advice->smallest.batch, advice->largest.batch);
}

#include "features/run/report.h"

#include <inttypes.h>
#include <string.h>

#include "base/sizes.h"
#include "features/fusion/fusion.h"
#include "features/run/answer.h"
#include "features/run/recommend.h"
#include "model/adapter.h"
#include "report/case_table.h"

enum { MAX_MODULES_NAMED = 8 };

static void name_module(struct remark *names, const char *module, size_t count)
{
    const char *const dot = strrchr(module, '.');
    SAY(names, "%s%zu x %s", *names->text ? ", " : ": ", count, dot ? dot + 1 : module);
}

/* Those of the adapter that have the case's shape and rank, or without one those of the model. */
static struct remark name_modules(const struct problem *problem, const struct model *model,
                                  const struct adapter *adapter)
{
    struct remark names = {""};
    size_t named = 0;
    for (size_t i = 0; i < adapter->module_count && named < MAX_MODULES_NAMED; i++) {
        const struct adapter_module *const module = &adapter->modules[i];
        if (module->in == problem->in && module->out == problem->out &&
            module->rank == problem->rank) {
            name_module(&names, module->module, module->count);
            named++;
        }
    }
    for (size_t i = 0; adapter->module_count == 0 && i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        if ((layer->role == ROLE_BLOCK || layer->role == ROLE_EXPERT) && layer->in == problem->in &&
            layer->out == problem->out)
            name_module(&names, layer->module, layer->count);
    }
    return names;
}

static void print_energy(struct printer *printer, const struct case_result *result)
{
    static const char *const coverage[ENERGY_SOURCE_COUNT] = {[ENERGY_RAPL] = "every CPU package",
                                                              [ENERGY_BATTERY] =
                                                                  "the whole machine",
                                                              [ENERGY_NVML] = "the whole card"};
    const struct table table = case_energy_table(result);
    print_table(printer, &table);
    print_formatted(printer, "Energy is that of %s (%s), idle power included.",
                    coverage[result->energy_source], energy_source_name(result->energy_source));
}

static void print_remarks(struct printer *printer, const struct case_result *result,
                          const struct variant_result *row)
{
    const struct comparison *const baseline = &row->versus[VERSUS_BASELINE];
    const struct estimate overhead = row->overhead;
    if (baseline->exists && baseline->other != 0)
        print_formatted(printer, "%s is compared with %s.", row->variant.name,
                        result->variants[baseline->other].variant.name);
    if (row->versus[VERSUS_OURS].exists) {
        const struct comparison *const ours = &row->versus[VERSUS_OURS];
        print_formatted(printer, "%s against %s: %sx (%s to %s), %s.", row->variant.name,
                        result->variants[ours->other].variant.name,
                        units_ratio(ours->speedup.value).text, units_ratio(ours->speedup.low).text,
                        units_ratio(ours->speedup.high).text, verdict_name(ours->verdict));
    }
    if (!isnan(overhead.low) && overhead_is_meaningful(row))
        print_formatted(printer, "%s costs %s over %s.", row->variant.name,
                        change_with_interval(overhead).text,
                        result->variants[row->versus[VERSUS_BASE].other].variant.name);
}

static void print_caveats(struct printer *printer, const struct case_result *result)
{
    size_t most_calls = 1;
    bool lacks_p99 = false, is_unsettled = false, is_too_small = false;
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        const struct comparison *const versus = &row->versus[VERSUS_BASELINE];
        most_calls = size_max(most_calls, row->calls_per_sample);
        lacks_p99 |= !row->failed && isnan(row->ns.p99);
        if (versus->exists && versus->verdict == VERDICT_INCONCLUSIVE &&
            !result_is_reference(result, row))
            *(comparison_is_settled(versus) ? &is_too_small : &is_unsettled) = true;
    }
    if (most_calls > 1)
        print_formatted(printer,
                        "A sample is the mean of up to %zu calls, which narrows p99 and CV.",
                        most_calls);
    if (lacks_p99)
        print_sentences(printer, "A p99 needs 100 samples.");
    print_sentences(printer, remark_on_margin(result).text);
    if (is_unsettled && result->stop == STOP_TIME)
        print_sentences(printer, "A longer --time may settle the inconclusive rows.");
    else if (is_too_small)
        print_sentences(printer,
                        "The inconclusive rows differ by less than one run differs from the next, "
                        "so more time will not settle them.");
    if (result->shared_cache)
        print_sentences(printer, "Other workers were sharing the cache and the memory bus.");
}

static void print_ending(struct printer *printer, const struct case_result *result)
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
    struct remark ending = {""};
    SAY(&ending, "%s after %" PRIu64 " round%s in %s.", endings[result->stop], result->rounds,
        plural(result->rounds), units_duration((double)result->sampled_ns).text);
    if (!isnan(result->conditions.temp_c))
        SAY(&ending, " %s at %.0f C, thermally %s.",
            result->workload->device == DEVICE_CPU ? "CPU" : "GPU", result->conditions.temp_c,
            thermal_name(result->conditions.thermal));
    print_sentences(printer, ending.text);
}

void case_report_print(struct printer *printer, const struct case_result *result, uint64_t calls,
                       const struct model *model, const struct adapter *adapter)
{
    print_title(printer, "%s%s", case_title(result->workload, &result->problem).text,
                name_modules(&result->problem, model, adapter).text);
    if (result->stop == STOP_ERROR) {
        struct remark answer = {""};
        SAY(&answer, "Not measured: %s.", result->error.message);
        print_answer(printer, answer.text);
        return;
    }
    print_answer(printer, case_answer(result, calls).text);
    const struct table table = case_table(result);
    print_table(printer, &table);
    if (result->energy_source != ENERGY_NONE)
        print_energy(printer, result);
    for (size_t i = 0; i < result->row_count; i++)
        print_remarks(printer, result, &result->variants[i]);
    print_sentences(printer, remark_on_fusing(result).text);
    print_sentences(printer, remark_on_rounding(result).text);
    print_sentences(printer, remark_on_provenance(provenance_of(result)).text);
    print_sentences(printer, remark_on_sizes(result).text);
    print_caveats(printer, result);
    print_ending(printer, result);
    print_sentences(printer, remark_on_disturbance(result).text);
}

void case_report_print_checks(struct printer *printer, const struct case_result *result, size_t row,
                              const struct check *checks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        print_formatted(printer, "Budget for %s, %s.", result->variants[row].variant.name,
                        check_describe(&checks[i]).text);
        print_sentences(printer, recommend(result, row, &checks[i]).text);
    }
}

void case_report_print_decision(struct printer *printer, const struct case_result *result,
                                uint64_t calls)
{
    struct decision decision;
    decision_make(result, calls, &decision);
    print_gap(printer);
    print_answer(printer, decision.headline);
    for (size_t i = 0; i < decision.reason_count; i++)
        print_sentences(printer, decision.reasons[i]);
}

void case_report_print_batches(struct printer *printer, const struct batch_advice *advice)
{
    struct workload without_batch = *advice->workload;
    without_batch.varies &= ~(unsigned)VARIES_BATCH;
    const struct batch_choice *const most_per_byte = &advice->most_per_byte;
    print_title(printer, "Batch sizes for %s on %s", advice->implementation,
                case_title(&without_batch, &advice->problem).text);
    print_formatted(printer, "Best for throughput: batch %zu, at %s rows/s", advice->fastest.batch,
                    units_count(advice->fastest.rows_per_s).text);
    print_formatted(printer, "Best for memory: batch %zu, which needs %s (%s rows/s per MiB)",
                    most_per_byte->batch, units_bytes(most_per_byte->memory_bytes).text,
                    units_count(most_per_byte->rows_per_s_per_mib).text);
    print_formatted(printer, "Batch scaling efficiency: %sx the throughput from batch %zu to %zu",
                    units_number(advice->scaling).text, advice->smallest.batch,
                    advice->largest.batch);
}

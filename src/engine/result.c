#include "engine/result.h"

#include <string.h>

static struct variant_result untimed(const struct variant *variant)
{
    struct variant_result row = {
        .variant = *variant,
        .facts = {.rounding_error = NAN, .pack_ns = NAN},
        .roof = UNKNOWN_ROOF,
        .rel_error = NAN,
        .ns = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, UNKNOWN_ESTIMATE, UNKNOWN_ESTIMATE},
        .memory_bytes = NAN,
        .gflops = NAN,
        .gbps = NAN,
        .rows_per_s = NAN,
        .overhead = UNKNOWN_ESTIMATE,
        .energy = UNKNOWN_ENERGY,
        .instructions_per_cycle = NAN,
        .cache_hit_rate = NAN,
        .cv = NAN,
        .window_cv = NAN,
    };
    for (enum versus versus = 0; versus < VERSUS_COUNT; versus++)
        row.versus[versus].speedup = row.versus[versus].rounds = UNKNOWN_ESTIMATE;
    return row;
}

void result_init(struct case_result *result, const struct case_spec *spec)
{
    *result = (struct case_result){
        .workload = spec->workload,
        .problem = spec->problem,
        .rules = spec->rules,
        .index = spec->index,
        .started = time(NULL),
        .start = {.left_ns = NAN},
        .clock_cost_ns = NAN,
        .cpu = -1,
        .idle = UNKNOWN_ENERGY,
        .stressors_gbps = NAN,
        .merge_loss = UNKNOWN_MERGE_LOSS,
        .conditions = conditions_unknown(),
        .variant_count = spec->variant_count,
    };
    for (size_t i = 0; i < spec->variant_count; i++) {
        result->variants[i] = untimed(&spec->variants[i]);
        result->row_count += spec->variants[i].implementation->kind != IMPL_PROBE;
    }
}

void snapshot_init(struct snapshot *snapshot, const struct case_spec *spec)
{
    result_init(&snapshot->result, spec);
    memset(snapshot->plots, 0, spec->variant_count * sizeof snapshot->plots[0]);
}

static void fail_variant(struct case_result *result, size_t index, const struct error *error)
{
    struct variant_result *const failed = &result->variants[index];
    *failed = untimed(&failed->variant);
    failed->failed = true;
    failed->error = *error;
    for (struct variant_result *row = result->variants; row < result->variants + result->row_count;
         row++) {
        for (enum versus versus = 0; versus < VERSUS_COUNT; versus++)
            if (row->versus[versus].other == index)
                row->versus[versus] = untimed(&row->variant).versus[versus];
        if (!row->versus[VERSUS_BASE].exists)
            row->overhead = UNKNOWN_ESTIMATE;
    }
}

/* The row keeps the name of its kernel, and the size of its error where that was measured. */
void snapshot_fail_variant(struct snapshot *snapshot, size_t index, const struct error *error)
{
    struct variant_result *const row = &snapshot->result.variants[index];
    const struct variant_facts facts = row->facts;
    const double rel_error = row->rel_error > facts.error_limit ? row->rel_error : (double)NAN;
    fail_variant(&snapshot->result, index, error);
    row->facts = facts;
    row->rel_error = rel_error;
    memset(&snapshot->plots[index], 0, sizeof snapshot->plots[index]);
}

void result_fail(struct case_result *result, const struct error *error)
{
    result->phase = PHASE_DONE;
    result->stop = STOP_ERROR;
    result->start.is_slow = false;
    result->error = *error;
    for (size_t i = 0; i < result->variant_count; i++) {
        if (!result->variants[i].failed)
            fail_variant(result, i, error);
    }
}

void result_finish(struct case_result *result)
{
    if (result->stop == STOP_RUNNING)
        result->stop = STOP_INTERRUPTED;
    result->start.is_slow = false;
    result->phase = PHASE_DONE;
}

const struct variant_result *result_row(const struct case_result *result,
                                        const struct implementation *implementation)
{
    for (size_t i = 0; i < result->variant_count; i++)
        if (result->variants[i].variant.implementation == implementation)
            return &result->variants[i];
    return NULL;
}

const struct variant_result *result_in_role(const struct case_result *result,
                                            const struct provider *provider, enum row_role role)
{
    return result_row(result, workload_row(result->workload, provider, role));
}

const struct variant_result *result_named(const struct case_result *result,
                                          const char *implementation)
{
    return result_row(result, workload_row_named(result->workload, implementation));
}

const struct variant_result *result_timed(const struct case_result *result,
                                          const char *implementation)
{
    const struct variant_result *const row = result_named(result, implementation);
    return row && row->samples > 0 ? row : NULL;
}

enum versus leading_versus(const struct variant_result *row)
{
    if (row->versus[VERSUS_PREVIOUS].exists)
        return VERSUS_PREVIOUS;
    if (row->versus[VERSUS_BASE].exists && overhead_is_meaningful(row))
        return VERSUS_BASE;
    return row->versus[VERSUS_OURS].exists ? VERSUS_OURS : VERSUS_BASELINE;
}

static bool lacks_adapter(const struct variant_result *row)
{
    const enum row_role role = row->variant.implementation->role;
    return role == RUNS_BASE || role == RUNS_FOR_SCALE;
}

bool result_is_reference(const struct case_result *result, const struct variant_result *row)
{
    return lacks_adapter(row) &&
           !lacks_adapter(&result->variants[row->versus[VERSUS_BASELINE].other]);
}

size_t snapshot_bytes(const struct snapshot *snapshot)
{
    return offsetof(struct snapshot, plots) +
           snapshot->result.variant_count * sizeof snapshot->plots[0];
}

const char *roof_limit_name(const struct roof *roof)
{
    return roof->bound == BOUND_COMPUTE ? "compute" : roof->level;
}

const char *phase_name(enum phase phase)
{
    static const char *const names[] = {
        [PHASE_WAITING] = "waiting",     [PHASE_ALLOCATING] = "preparing",
        [PHASE_VERIFYING] = "verifying", [PHASE_WARMING] = "warming up",
        [PHASE_SAMPLING] = "sampling",   [PHASE_PAUSED] = "paused",
        [PHASE_COOLING] = "cooling",     [PHASE_METERING] = "metering energy",
        [PHASE_DONE] = "done",
    };
    return names[phase];
}

const char *stop_name(enum stop stop)
{
    static const char *const names[] = {
        [STOP_RUNNING] = "running", [STOP_PRECISE] = "precise", [STOP_CV] = "cv",
        [STOP_TIME] = "time",       [STOP_SAMPLES] = "samples", [STOP_INTERRUPTED] = "interrupted",
        [STOP_ERROR] = "error",
    };
    return names[stop];
}

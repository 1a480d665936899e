#include "features/check/modules.h"

#include <math.h>
#include <stdlib.h>

#include "base/floats.h"
#include "base/shared_error.h"
#include "base/sizes.h"
#include "features/check/spectrum.h"
#include "model/module_name.h"
#include "workloads/merge_trial.h"

/* Three buffers of this many floats fit in an L2 cache. */
enum { CHUNK_FLOATS = 32768, LEAST_CHUNK_ROWS = 6 };

/*
 * A block's step follows from its largest value, so outliers make a type round worse than is usual.
 * In usual weights, the largest square in a block is this many times the mean.
 */
#define USUAL_PEAK 6.0
enum { PEAK_BLOCK = 32, ROWS_PER_PEAK_SAMPLE = 8 };

/*
 * A type's rounding error is allowed this many times over, for quantising twice or with an
 * importance matrix. The floor allows for a pass through bf16 or q8_0 that left no other trace.
 */
#define ROUNDING_ALLOWANCE 1.6
#define ROUNDING_FLOOR 0.008

struct shared_work {
    struct module_sources sources;
    struct progress_hook hook;
    struct check_row *rows;
    size_t trial_outputs, all_weights;
    atomic_size_t next, done_weights;
    struct shared_error failure;
};

/* Of one thread, and of the module that it is at. */
struct worker {
    struct shared_work *shared;
    size_t thread;
    struct merge_trial trial;
    struct loraprof_context context;

    struct check_row *row;
    struct module_update update;
    struct matrix_reader base, merged;
    double overlap;               /* ⟨W, Δ⟩ */
    double peaks, peaked_squares; /* of some blocks of W: their largest squares, and their means */
};

enum lookup check_find_weights(struct module_sources sources, const struct weight_file *file,
                               const struct adapter_module *pair, struct matrix_layout *layout,
                               struct row_order *order, struct error *why)
{
    if (pair->is_dora && !adapter_module_has_magnitudes(pair)) {
        error_format(why, "the adapter's DoRA does not scale each output, as PEFT's does");
        return LOOKUP_UNREADABLE;
    }
    if (!weight_file_row_order(sources.base, sources.adapter->gguf_architecture, pair, order, why))
        return LOOKUP_UNREADABLE;
    const struct model *const base = &sources.base->model;
    const enum lookup lookup = weight_file_find(file, pair, layout, why);
    if (lookup == LOOKUP_UNNAMED)
        return file->model.sizes[SIZE_HIDDEN] == base->sizes[SIZE_HIDDEN] ? LOOKUP_UNREADABLE
                                                                          : LOOKUP_ABSENT;
    const struct model_layer *const layer =
        module_name_find(base, pair->module, pair->naming).layer;
    if (file == sources.merged && sources.adapter->adapts_embedding && base->is_tied && layer &&
        layer->gives_logits) {
        error_format(why, "the tied head also takes the embedding's update");
        return LOOKUP_UNREADABLE;
    }
    return lookup;
}

static void add_flaw(struct check_row *row, enum module_flaw flaw, const char *finding)
{
    row->flaws[flaw] = 1;
    row->finding = row->finding ? row->finding : finding;
}

static bool report_progress(const struct worker *worker, size_t weights)
{
    struct shared_work *const shared = worker->shared;
    const size_t done = atomic_fetch_add(&shared->done_weights, weights);
    return !shared->failure.has_failed &&
           (worker->thread == 0
                ? progress_hook_call(shared->hook, (double)done / (double)shared->all_weights)
                : !progress_hook_is_cancelled(shared->hook));
}

static void add_peaks(struct worker *worker, const float *row)
{
    const size_t count = worker->update.in / PEAK_BLOCK * PEAK_BLOCK;
    for (size_t first = 0; first < count; first += PEAK_BLOCK) {
        float largest = 0;
        for (size_t i = first; i < first + PEAK_BLOCK; i++)
            largest = fabsf(row[i]) > largest ? fabsf(row[i]) : largest;
        worker->peaks += (double)largest * (double)largest;
    }
    worker->peaked_squares += floats_dot(row, row, count) / PEAK_BLOCK;
}

static bool add_chunk(struct worker *worker, size_t first, size_t rows, float *buffers,
                      struct error *error)
{
    const size_t count = rows * worker->update.in;
    float *const w = buffers, *const change = w + count, *const difference = change + count;
    double *const sums = worker->row->sums;
    if (!matrix_reader_read(&worker->base, first, rows, w, error))
        return false;
    module_update_rows(&worker->update, first, rows, w, change, &worker->context);
    sums[SUM_BASE] += floats_dot(w, w, count);
    sums[SUM_ON_BASE] += floats_dot(change, change, count);
    if (!worker->merged.streams[0])
        return true;
    if (!matrix_reader_read(&worker->merged, first, rows, difference, error))
        return false;
    floats_add_scaled(w, count, -1, difference);
    sums[SUM_FOUND] += floats_dot(difference, change, count);
    sums[SUM_CHANGED] += floats_dot(difference, difference, count);
    worker->overlap += floats_dot(w, change, count);
    for (size_t row = 0; row < rows; row += ROWS_PER_PEAK_SAMPLE)
        add_peaks(worker, w + row * worker->update.in);
    return true;
}

static bool add_rows(struct worker *worker, struct error *error)
{
    const size_t in = worker->update.in, out = worker->update.out;
    const size_t chunk = size_max(LEAST_CHUNK_ROWS, CHUNK_FLOATS / in);
    float *const buffers = error_calloc(3 * chunk * in * sizeof *buffers, error);
    bool ok = buffers;
    for (size_t first = 0; ok && first < out; first += chunk) {
        const size_t rows = size_min(chunk, out - first);
        if (!report_progress(worker, rows * in))
            break;
        ok = add_chunk(worker, first, rows, buffers, error);
    }
    free(buffers);
    return ok;
}

static double rounding_squared(const struct worker *worker, const struct matrix_layout *layout)
{
    const double error = fmax(layout->parts[0].type->rounding_error,
                              layout->parts[1].type ? layout->parts[1].type->rounding_error : 0);
    const bool has_peaks = layout->parts[0].type->block_elements > 1 &&
                           worker->peaks > USUAL_PEAK * worker->peaked_squares &&
                           worker->peaked_squares > 0;
    return error * error * (has_peaks ? worker->peaks / (USUAL_PEAK * worker->peaked_squares) : 1);
}

/* DoRA's update is not linear, so merging it twice or at another scale leaves more than noise. */
static void complete_comparison(const struct worker *worker)
{
    double *const sums = worker->row->sums;
    if (!isfinite(sums[SUM_CHANGED])) {
        sums[SUM_FOUND] = sums[SUM_CHANGED] = 0;
        add_flaw(worker->row, FLAW_OTHER_SHAPE, "the merged weights hold NaN or infinite values");
        return;
    }
    const double update = sums[SUM_ON_BASE];
    const double along = update > 0 ? sums[SUM_FOUND] * sums[SUM_FOUND] / update : 0;
    const double rounding = rounding_squared(worker, &worker->base.layout) +
                            rounding_squared(worker, &worker->merged.layout);
    sums[SUM_COMPARED] = update;
    sums[SUM_UNDER] = sums[SUM_BASE];
    sums[SUM_FOREIGN] = fmax(0, sums[SUM_CHANGED] - along);
    sums[SUM_EXPLAINED] =
        (ROUNDING_ALLOWANCE * ROUNDING_ALLOWANCE * rounding + ROUNDING_FLOOR * ROUNDING_FLOOR) *
            (sums[SUM_BASE] + along) +
        (worker->update.magnitudes && along > update / 4 ? update : 0);
    sums[SUM_VARIANCE] = sums[SUM_FOREIGN] / sums[SUM_VALUES] * update;
    sums[SUM_BIAS] = rounding * fabs(worker->overlap);
    worker->row->flaws[FLAW_FAR_FROM_BASE] = sums[SUM_FOREIGN] > 4 * sums[SUM_EXPLAINED];
}

static bool try_ways(struct worker *worker, struct error *error)
{
    struct merge_trial *const trial = &worker->trial;
    struct check_row *const row = worker->row;
    if (!merge_trial_sample(trial, &worker->update, &worker->base, worker->shared->trial_outputs, 0,
                            error))
        return false;
    const struct merge_outcome q8 = merge_trial_run(trial, DTYPE_Q8_0),
                               q4 = merge_trial_run(trial, DTYPE_Q4_0);
    const double kept[TRIED_WAYS] = {merge_trial_survival_in_16_bits(trial),
                                     q8.survival_merge_first, q4.survival_merge_first, q8.survival,
                                     q4.survival};
    if (!isfinite(kept[TRIED_16_BITS] + q8.survival_merge_first + q4.survival_merge_first))
        return true;
    row->sums[SUM_TRIED] = row->sums[SUM_ON_BASE];
    for (size_t way = 0; way < TRIED_WAYS; way++) {
        row->least_kept[way] = kept[way];
        row->sums[SUM_FIRST_KEPT + way] = kept[way] * row->sums[SUM_TRIED];
    }
    return true;
}

static bool open_merged(struct worker *worker, const struct adapter_module *pair,
                        struct error *error)
{
    const struct module_sources sources = worker->shared->sources;
    struct matrix_layout layout;
    const enum lookup lookup =
        check_find_weights(sources, sources.merged, pair, &layout, &worker->update.order, error);
    if (lookup == LOOKUP_ABSENT)
        add_flaw(worker->row, FLAW_OTHER_SHAPE, "the merged model has no such layer");
    if (lookup == LOOKUP_UNREADABLE)
        add_flaw(worker->row, FLAW_NO_MERGED, "the merged weights cannot be read");
    return lookup != LOOKUP_FOUND || matrix_reader_open(&worker->merged, &layout, error);
}

static bool measure_on_base(struct worker *worker, const struct adapter_module *pair,
                            const struct matrix_layout *layout, struct error *error)
{
    const struct module_sources sources = worker->shared->sources;
    worker->overlap = worker->peaks = worker->peaked_squares = 0;
    if (!matrix_reader_open(&worker->base, layout, error) ||
        (sources.merged && !open_merged(worker, pair, error)) || !add_rows(worker, error))
        return false;
    if (!isfinite(worker->row->sums[SUM_BASE])) {
        error_format(error, "%.100s holds NaN or infinite values: download the model again",
                     pair->module);
        return input_file_add_path(layout->parts[0].path, error);
    }
    if (worker->merged.streams[0])
        complete_comparison(worker);
    return try_ways(worker, error);
}

static const char *why_zero(const struct module_update *update, const struct adapter_module *pair)
{
    if (pair->scale == 0)
        return "the scale is 0";
    if (floats_dot(update->b, update->b, update->out * update->rank) == 0)
        return "B is all zeros";
    return floats_dot(update->a, update->a, update->rank * update->in) == 0 ? "A is all zeros"
                                                                            : "B A is zero";
}

static bool measure_alone(struct worker *worker, const struct adapter_module *pair,
                          struct error *error)
{
    struct check_row *const row = worker->row;
    struct spectrum spectrum;
    if (!module_update_read(worker->shared->sources.adapter->file.text, pair, &worker->update,
                            error))
        return false;
    if (!module_update_is_finite(&worker->update)) {
        add_flaw(row, FLAW_NOT_FINITE, "NaN or infinite values");
        return true;
    }
    if (!spectrum_measure(&worker->update, &worker->context, &spectrum, error))
        return false;
    row->least_used = row->most_used = spectrum.used_rank;
    row->sums[SUM_VALUES] = (double)(pair->in * pair->out);
    row->sums[SUM_LOW_RANK] = spectrum.squares;
    if (spectrum.squares == 0)
        add_flaw(row, FLAW_ZERO, why_zero(&worker->update, pair));
    return true;
}

static bool measure_module(struct worker *worker, const struct adapter_module *pair,
                           struct error *error)
{
    const struct module_sources sources = worker->shared->sources;
    struct check_row *const row = worker->row;
    struct matrix_layout layout;
    *row = check_row_named("");
    adapter_pair_name(pair, row->name, sizeof row->name);
    row->count = 1;
    row->least_rank = row->most_rank = pair->rank;
    if (!measure_alone(worker, pair, error))
        return false;
    if (sources.base && !row->flaws[FLAW_NOT_FINITE]) {
        if (check_find_weights(sources, sources.base, pair, &layout, &worker->update.order,
                               error) == LOOKUP_FOUND)
            return measure_on_base(worker, pair, &layout, error);
        add_flaw(row, FLAW_NO_BASE, "the base's weights for it were not read");
    }
    report_progress(worker, pair->in * pair->out);
    return true;
}

static void work(const void *argument, size_t thread)
{
    struct shared_work *const shared = *(struct shared_work *const *)argument;
    const struct adapter *const adapter = shared->sources.adapter;
    struct worker worker = {shared, .thread = thread};
    struct error error;
    bool ok = merge_trial_open(&worker.trial, 1, &error);
    worker.context = module_update_context(worker.trial.scratch);
    while (ok && report_progress(&worker, 0)) {
        const size_t index = atomic_fetch_add(&shared->next, 1);
        if (index >= adapter->pair_count)
            break;
        worker.row = &shared->rows[index];
        ok = measure_module(&worker, &adapter->pairs[index], &error);
        module_update_free(&worker.update);
        matrix_reader_close(&worker.base);
        matrix_reader_close(&worker.merged);
    }
    if (!ok)
        shared_error_set(&shared->failure, &error);
    merge_trial_close(&worker.trial);
}

bool check_modules(struct module_sources sources, struct decoder_threads threads,
                   struct progress_hook hook, struct check_row *rows, struct error *error)
{
    const struct adapter *const adapter = sources.adapter;
    struct shared_work shared = {sources, hook, rows, merge_trial_outputs(adapter),
                                 .all_weights = 1};
    for (size_t i = 0; i < adapter->pair_count; i++)
        shared.all_weights += adapter->pairs[i].in * adapter->pairs[i].out;
    team_run(threads.team, work, &(struct shared_work *){&shared});
    return shared_error_check(&shared.failure, error) && !progress_hook_is_cancelled(hook);
}

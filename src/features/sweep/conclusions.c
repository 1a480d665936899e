#include "features/sweep/conclusions.h"

#include <inttypes.h>

#include "report/axes.h"
#include "report/wording.h"

enum { MAX_RANGES = 4 };

struct context {
    const struct sweep_results *results;
    struct figure_basis basis;
    struct conclusions *conclusions;
};

struct conclusion *conclusions_add(struct conclusions *conclusions, bool is_warning)
{
    struct conclusion *const sentence = &conclusions->items[conclusions->count++];
    *sentence = (struct conclusion){"", is_warning};
    return sentence;
}

static void say_where(struct conclusion *sentence, const struct sweep_results *results,
                      size_t index)
{
    const struct grid_index at = sweep_locate_case(results, index);
    if (results->count > 1)
        SAY(sentence, " (%s)", sweep_case_title(results, &at, 0).text);
}

static bool has_failed(struct sweep_case measured)
{
    for (size_t row = 0; row < measured.selection->row_count; row++)
        if (measured.rows[row].has_failed)
            return true;
    return false;
}

static bool was_disturbed(struct sweep_case measured)
{
    return measured.cell->disturbances != 0;
}

static bool is_unsettled(struct sweep_case measured)
{
    return sweep_is_unsettled(measured.cell);
}

static void report_count(const struct context *context, bool (*test)(struct sweep_case measured),
                         bool is_warning, const char *what, const char *fix)
{
    size_t count = 0, first = 0;
    for (size_t i = context->results->count; i-- > 0;) {
        if (context->results->cells[i].is_measured && test(sweep_case(context->results, i))) {
            count++;
            first = i;
        }
    }
    if (count == 0)
        return;
    struct conclusion *const sentence = conclusions_add(context->conclusions, is_warning);
    SAY(sentence, "%zu case%s", count, plural(count));
    if (count == 1)
        say_where(sentence, context->results, first);
    SAY(sentence, " %s: %s.", what, fix);
}

static size_t index_of_max(const size_t *counts, size_t count)
{
    size_t most = 0;
    for (size_t i = 1; i < count; i++)
        most = counts[i] > counts[most] ? i : most;
    return most;
}

static void report_wins(const struct context *context)
{
    static const char *const others[BEST_UNKNOWN] = {
        [BEST_LOSSY_MERGE] = "merging is faster but lossy in",
        [BEST_NO_MERGE] = "merging loses and the rest is close in",
        [BEST_TIE] = "there is no practical difference in",
        [BEST_TOO_CLOSE] = "it is too close in"};
    const struct sweep_results *const results = context->results;
    size_t wins[MAX_SWEEP_NAMES] = {0}, kinds[BEST_COUNT] = {0};
    enum merge_way way = WAY_DIRECT;
    for (size_t i = 0; i < results->count; i++) {
        const struct best_variant best =
            best_variant_of(sweep_case(results, i), context->basis.calls);
        kinds[best.kind]++;
        wins[best.winner] += best.kind == BEST_WIN;
        if (best.kind == BEST_WIN && best.winner == results->choice_names[CHOICE_MERGE] &&
            results->cells[i].way > way)
            way = results->cells[i].way;
    }
    const size_t judged = results->count - kinds[BEST_UNKNOWN];
    if (judged == 0)
        return;
    struct conclusion *const sentence = conclusions_add(context->conclusions, false);
    SAY(sentence, "Of %zu case%s", judged, plural(judged));
    const double calls =
        results->is_from_export ? results->saved_calls : (double)context->basis.calls;
    if (results->has_decisions && !isnan(calls))
        SAY(sentence, " at %.0f call%s per adapter", calls, calls == 1 ? "" : "s");
    else if (!results->has_decisions && results->is_from_export &&
             results->selections[0].has_unfused)
        SAY(sentence, ", with merging left out");
    const char *separator = ",";
    for (size_t name; wins[name = index_of_max(wins, results->name_count)] > 0; separator = ";") {
        SAY(sentence, "%s %s wins %zu", separator, results->names[name], wins[name]);
        wins[name] = 0;
    }
    for (enum best_kind kind = BEST_LOSSY_MERGE; kind < BEST_UNKNOWN; kind++) {
        if (kinds[kind] > 0) {
            SAY(sentence, "%s %s %zu", separator, others[kind], kinds[kind]);
            separator = ";";
        }
    }
    SAY(sentence, ".");
    if (merge_way_advice(way))
        SAY(sentence, " %s.", merge_way_advice(way));
}

static struct quantity value_at(const struct sweep_results *results, enum axis_name axis,
                                size_t place)
{
    return axis_text(axis, results->plan->device, results->plan->axes[axis].values[place]);
}

/* Opens a sentence on the cases along an axis. */
static struct conclusion *begin_along(const struct context *context, const struct grid_index *at,
                                      enum axis_name axis)
{
    const struct case_title rest = sweep_case_title(context->results, at, 1U << axis);
    struct conclusion *const sentence = conclusions_add(context->conclusions, false);
    SAY(sentence, *rest.text ? "At %s, " : "Here%s, ", rest.text);
    return sentence;
}

/* Reports the ranges of the axis in which one variant clearly wins every case. */
static void report_winning_ranges(const struct context *context, struct grid_index at,
                                  enum axis_name axis)
{
    const struct sweep_results *const results = context->results;
    struct range {
        size_t winner, first, last;
    } ranges[MAX_RANGES];
    size_t count = 0;
    for (size_t place = 0; place < results->plan->axes[axis].count; place++) {
        at.position[axis] = place;
        const struct best_variant best =
            best_variant_of(sweep_case_at(results, &at), context->basis.calls);
        if (best.kind != BEST_WIN)
            continue;
        if (count > 0 && ranges[count - 1].winner == best.winner &&
            ranges[count - 1].last + 1 == place)
            ranges[count - 1].last = place;
        else if (count == MAX_RANGES)
            return;
        else
            ranges[count++] = (struct range){best.winner, place, place};
    }
    if (count == 0)
        return;
    struct conclusion *const sentence = begin_along(context, &at, axis);
    for (const struct range *range = ranges; range < ranges + count; range++) {
        if (range == ranges)
            SAY(sentence, "%s wins at %s ", results->names[range->winner], axis_word(axis));
        else if (range->winner == range[-1].winner)
            SAY(sentence, " and at ");
        else
            SAY(sentence, ", %s%s at ", range == ranges + count - 1 ? "and " : "",
                results->names[range->winner]);
        SAY(sentence, "%s", value_at(results, axis, range->first).text);
        if (range->last > range->first)
            SAY(sentence, " to %s", value_at(results, axis, range->last).text);
    }
    SAY(sentence, ".");
}

static bool has_variant(struct sweep_case measured, size_t variant)
{
    return variant == FASTER_VARIANT
               ? measured.selection->has_unfused
               : measured.selection->names[sweep_row_of(measured, variant)] == variant;
}

static void report_best_batch(const struct context *context, struct grid_index at)
{
    const struct sweep_results *const results = context->results;
    const struct axis *const batches = &results->plan->axes[AXIS_BATCH];
    uint64_t smallest = UINT64_MAX, fastest = 0;
    double first_rate = NAN, best_rate = 0;
    size_t count = 0;
    const char *name = "";
    if (!axis_bears_on(AXIS_BATCH, axis_workload(results->plan, at.position[AXIS_WORKLOAD])))
        return;
    for (size_t place = 0; place < batches->count; place++) {
        at.position[AXIS_BATCH] = place;
        const struct sweep_case measured = sweep_case_at(results, &at);
        const double rate = figure_value(FIGURE_THROUGHPUT, measured, context->basis);
        count += isnan(rate) ? 0 : 1;
        if (!isnan(rate) && batches->values[place] < smallest) {
            smallest = batches->values[place];
            first_rate = rate;
        }
        if (rate > best_rate) {
            fastest = batches->values[place];
            best_rate = rate;
            name = sweep_variant_in(measured, context->basis.variant);
        }
    }
    if (count < 2)
        return;
    struct conclusion *const sentence = begin_along(context, &at, AXIS_BATCH);
    SAY(sentence, "%s does the most rows a second at batch %" PRIu64 ": %s", name, fastest,
        units_count(best_rate).text);
    if (fastest != smallest)
        SAY(sentence, ", or %s× as many as at batch %" PRIu64,
            units_number(best_rate / first_rate).text, smallest);
    SAY(sentence, ".");
}

/* Reports a figure's lowest and highest value, among the cases that have the chosen variant. */
static void report_extremes(const struct context *context, enum figure figure, const char *subject)
{
    const struct sweep_results *const results = context->results;
    const bool is_of_variant = figures[figure].is_of_variant;
    double least = HUGE_VAL, most = -HUGE_VAL;
    size_t ends[2] = {0};
    for (size_t i = 0; i < results->count; i++) {
        const struct sweep_case measured = sweep_case(results, i);
        const double value = figure_value(figure, measured, context->basis);
        if (!isfinite(value) || (is_of_variant && !has_variant(measured, context->basis.variant)))
            continue;
        ends[0] = value < least ? i : ends[0];
        ends[1] = value > most ? i : ends[1];
        least = fmin(least, value);
        most = fmax(most, value);
    }
    if (ends[0] == ends[1])
        return;
    struct conclusion *const sentence = conclusions_add(context->conclusions, false);
    SAY(sentence, "%s%s ranges from %s", subject,
        is_of_variant ? sweep_variant_name(results, context->basis.variant) : "",
        figure_text(figure, sweep_case(results, ends[0]), context->basis).text);
    say_where(sentence, results, ends[0]);
    SAY(sentence, " to %s", figure_text(figure, sweep_case(results, ends[1]), context->basis).text);
    say_where(sentence, results, ends[1]);
    SAY(sentence, ".");
}

void conclusions_of_sweep(const struct sweep_results *results, struct figure_basis basis,
                          const struct grid_index *at, enum axis_name along,
                          struct conclusions *conclusions)
{
    const struct context context = {results, basis, conclusions};
    conclusions->count = 0;
    report_count(&context, has_failed, true, "failed, wholly or in part",
                 results->is_from_export ? "the Case panel says why" : "the warnings say why");
    report_count(&context, was_disturbed, true, "had a disturbance",
                 results->is_from_export ? "the Case panel says which" : "the warnings say which");
    report_count(&context, is_unsettled, false, "stopped before settling",
                 "a longer --time narrows the intervals");
    report_wins(&context);
    if (sweep_varies(results, along) && !axis_has_names(along))
        report_winning_ranges(&context, *at, along);
    report_extremes(&context, FIGURE_BREAK_EVEN, "The number of calls that repays a merge");
    report_extremes(&context, FIGURE_OVERHEAD, "The overhead of ");
    if (!results->selections[0].is_reference[0])
        report_extremes(&context, FIGURE_SPEEDUP, "The speedup of ");
    report_best_batch(&context, *at);
}

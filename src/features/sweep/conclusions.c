#include "features/sweep/conclusions.h"

#include <inttypes.h>

#include "features/sweep/best_variant.h"
#include "report/axes.h"
#include "report/wording.h"

enum { MOST_STRETCHES = 4 };

struct inquiry {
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

static void count_cases(const struct inquiry *inquiry, bool (*test)(struct sweep_case measured),
                        bool is_warning, const char *what, const char *fix)
{
    size_t count = 0, first = 0;
    for (size_t i = inquiry->results->count; i-- > 0;) {
        if (inquiry->results->cells[i].is_measured && test(sweep_case(inquiry->results, i))) {
            count++;
            first = i;
        }
    }
    if (count == 0)
        return;
    struct conclusion *const sentence = conclusions_add(inquiry->conclusions, is_warning);
    SAY(sentence, "%zu case%s", count, plural(count));
    if (count == 1)
        say_where(sentence, inquiry->results, first);
    SAY(sentence, " %s: %s.", what, fix);
}

static size_t most_of(const size_t *counts, size_t count)
{
    size_t most = 0;
    for (size_t i = 1; i < count; i++)
        most = counts[i] > counts[most] ? i : most;
    return most;
}

static void variant_stats_wins(const struct inquiry *inquiry)
{
    static const char *const others[BEST_UNKNOWN] = {
        [BEST_LOSSY_MERGE] = "merging is faster but lossy in",
        [BEST_NO_MERGE] = "merging loses and the rest is close in",
        [BEST_TIE] = "there is no practical difference in",
        [BEST_TOO_CLOSE] = "it is too close in"};
    const struct sweep_results *const results = inquiry->results;
    size_t wins[MAX_SWEEP_NAMES] = {0}, kinds[BEST_COUNT] = {0};
    enum merge_way way = WAY_DIRECT;
    for (size_t i = 0; i < results->count; i++) {
        const struct best_variant leader =
            best_variant_of(sweep_case(results, i), inquiry->basis.calls);
        kinds[leader.kind]++;
        wins[leader.winner] += leader.kind == BEST_WIN;
        if (leader.kind == BEST_WIN && leader.winner == results->choice_names[CHOICE_MERGE] &&
            results->cells[i].way > way)
            way = results->cells[i].way;
    }
    const size_t judged = results->count - kinds[BEST_UNKNOWN];
    if (judged == 0)
        return;
    struct conclusion *const sentence = conclusions_add(inquiry->conclusions, false);
    SAY(sentence, "Of %zu case%s", judged, plural(judged));
    if (results->has_decisions)
        SAY(sentence, " at %" PRIu64 " call%s per adapter", inquiry->basis.calls,
            plural(inquiry->basis.calls));
    else if (results->selections[0].weighs_fusing)
        SAY(sentence, ", with merging left out");
    const char *joint = ",";
    for (size_t name; wins[name = most_of(wins, results->name_count)] > 0; joint = ";") {
        SAY(sentence, "%s %s wins %zu", joint, results->names[name], wins[name]);
        wins[name] = 0;
    }
    for (enum best_kind kind = BEST_LOSSY_MERGE; kind < BEST_UNKNOWN; kind++) {
        if (kinds[kind] > 0) {
            SAY(sentence, "%s %s %zu", joint, others[kind], kinds[kind]);
            joint = ";";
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
static struct conclusion *begin_along(const struct inquiry *inquiry, const struct grid_index *at,
                                      enum axis_name axis)
{
    const struct case_title rest = sweep_case_title(inquiry->results, at, 1U << axis);
    struct conclusion *const sentence = conclusions_add(inquiry->conclusions, false);
    SAY(sentence, *rest.text ? "At %s, " : "Here%s, ", rest.text);
    return sentence;
}

/* Neighbours in the list with the same clear winner. A case without one ends a stretch. */
static void find_stretches(const struct inquiry *inquiry, struct grid_index at, enum axis_name axis)
{
    const struct sweep_results *const results = inquiry->results;
    struct stretch {
        size_t winner, first, last;
    } stretches[MOST_STRETCHES];
    size_t count = 0;
    for (size_t place = 0; place < results->plan->axes[axis].count; place++) {
        at.position[axis] = place;
        const struct best_variant leader =
            best_variant_of(sweep_case_at(results, &at), inquiry->basis.calls);
        if (leader.kind != BEST_WIN)
            continue;
        if (count > 0 && stretches[count - 1].winner == leader.winner &&
            stretches[count - 1].last + 1 == place)
            stretches[count - 1].last = place;
        else if (count == MOST_STRETCHES)
            return;
        else
            stretches[count++] = (struct stretch){leader.winner, place, place};
    }
    if (count == 0)
        return;
    struct conclusion *const sentence = begin_along(inquiry, &at, axis);
    for (const struct stretch *stretch = stretches; stretch < stretches + count; stretch++) {
        if (stretch == stretches)
            SAY(sentence, "%s wins at %s ", results->names[stretch->winner], axis_word(axis));
        else if (stretch->winner == stretch[-1].winner)
            SAY(sentence, " and at ");
        else
            SAY(sentence, ", %s%s at ", stretch == stretches + count - 1 ? "and " : "",
                results->names[stretch->winner]);
        SAY(sentence, "%s", value_at(results, axis, stretch->first).text);
        if (stretch->last > stretch->first)
            SAY(sentence, " to %s", value_at(results, axis, stretch->last).text);
    }
    SAY(sentence, ".");
}

static const char *variant_in(const struct inquiry *inquiry, struct sweep_case measured)
{
    const size_t row = sweep_row_named(measured.selection, inquiry->basis.variant);
    return inquiry->results->names[measured.selection->names[row]];
}

static void find_best_batch(const struct inquiry *inquiry, struct grid_index at)
{
    const struct sweep_results *const results = inquiry->results;
    const struct axis *const batches = &results->plan->axes[AXIS_BATCH];
    uint64_t smallest = UINT64_MAX, fastest = 0;
    double first_rate = NAN, best_rate = 0;
    size_t count = 0;
    struct sweep_case measured = sweep_case_at(results, &at);
    if (!axis_bears_on(AXIS_BATCH, axis_workload(results->plan, at.position[AXIS_WORKLOAD])))
        return;
    for (size_t place = 0; place < batches->count; place++) {
        at.position[AXIS_BATCH] = place;
        measured = sweep_case_at(results, &at);
        const double rate = figure_value(FIGURE_THROUGHPUT, measured, inquiry->basis);
        count += isnan(rate) ? 0 : 1;
        if (!isnan(rate) && batches->values[place] < smallest) {
            smallest = batches->values[place];
            first_rate = rate;
        }
        if (rate > best_rate) {
            fastest = batches->values[place];
            best_rate = rate;
        }
    }
    if (count < 2)
        return;
    struct conclusion *const sentence = begin_along(inquiry, &at, AXIS_BATCH);
    SAY(sentence, "%s does the most rows a second at batch %" PRIu64 ": %s",
        variant_in(inquiry, measured), fastest, units_count(best_rate).text);
    if (fastest != smallest)
        SAY(sentence, ", or %s× as many as at batch %" PRIu64,
            units_number(best_rate / first_rate).text, smallest);
    SAY(sentence, ".");
}

/* Of the cases that have the very variant, and a finite figure. */
static void find_range(const struct inquiry *inquiry, enum figure figure, const char *subject)
{
    const struct sweep_results *const results = inquiry->results;
    const bool is_of_variant = figures[figure].is_of_variant;
    double least = HUGE_VAL, most = -HUGE_VAL;
    size_t ends[2] = {0};
    for (size_t i = 0; i < results->count; i++) {
        const struct sweep_case measured = sweep_case(results, i);
        const double value = figure_value(figure, measured, inquiry->basis);
        if (!isfinite(value) || (is_of_variant && variant_in(inquiry, measured) !=
                                                      results->names[inquiry->basis.variant]))
            continue;
        ends[0] = value < least ? i : ends[0];
        ends[1] = value > most ? i : ends[1];
        least = fmin(least, value);
        most = fmax(most, value);
    }
    if (ends[0] == ends[1])
        return;
    struct conclusion *const sentence = conclusions_add(inquiry->conclusions, false);
    SAY(sentence, "%s%s ranges from %s", subject,
        is_of_variant ? results->names[inquiry->basis.variant] : "",
        figure_text(figure, sweep_case(results, ends[0]), inquiry->basis).text);
    say_where(sentence, results, ends[0]);
    SAY(sentence, " to %s", figure_text(figure, sweep_case(results, ends[1]), inquiry->basis).text);
    say_where(sentence, results, ends[1]);
    SAY(sentence, ".");
}

void conclusions_of_sweep(const struct sweep_results *results, struct figure_basis basis,
                          const struct grid_index *at, enum axis_name along,
                          struct conclusions *conclusions)
{
    const struct inquiry inquiry = {results, basis, conclusions};
    conclusions->count = 0;
    count_cases(&inquiry, has_failed, true, "failed, wholly or in part",
                results->indices ? "the Case panel says why" : "the warnings say why");
    count_cases(&inquiry, was_disturbed, true, "met a disturbance",
                results->indices ? "the Case panel says which" : "the warnings say which");
    variant_stats_wins(&inquiry);
    if (sweep_varies(results, along) && !axis_has_names(along))
        find_stretches(&inquiry, *at, along);
    find_range(&inquiry, FIGURE_SPEEDUP, "The speedup of ");
    find_best_batch(&inquiry, *at);
    count_cases(&inquiry, is_unsettled, false, "stopped before settling",
                "a longer --time narrows the intervals");
    find_range(&inquiry, FIGURE_BREAK_EVEN, "The number of calls that repays a merge");
    find_range(&inquiry, FIGURE_OVERHEAD, "The adapter's overhead in ");
}

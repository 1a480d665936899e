#include "features/sweep/headline.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "report/axes.h"

/* The cases that differ only in rank. A rank of 0 stands for none. */
struct rank_line {
    uint64_t first_costly;
    uint64_t reach; /* the highest cheap rank below that */
    bool is_costly_near, is_reach_near;
};

struct summary {
    const struct sweep_results *results;
    struct figure_basis basis;
    const struct sweep_slice *slice;

    size_t known, cheap, near, unsettled;
    size_t least, most; /* the cases with the extreme overheads */

    enum axis_name across;   /* the map's axis beside the rank, or AXIS_COUNT */
    struct rank_line *lines; /* one for each place on it; NULL if the rank is not on the map */
    uint64_t lowest_rank;
};

static size_t extent_of(const struct summary *summary, enum axis_name axis)
{
    return axis == AXIS_COUNT ? 1 : summary->results->plan->axes[axis].count;
}

static struct estimate overhead_of(const struct summary *summary, size_t index)
{
    return figure_overhead(sweep_case(summary->results, index), summary->basis);
}

static bool is_in_slice(const struct summary *summary, const struct grid_index *at)
{
    const struct sweep_slice *const slice = summary->slice;
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++)
        if (axis != slice->rows && axis != slice->columns &&
            at->position[axis] != slice->at.position[axis] &&
            axis_bears_on(axis, axis_workload(summary->results->plan, at->position[AXIS_WORKLOAD])))
            return false;
    return true;
}

typedef void case_visitor(struct summary *summary, size_t index, struct estimate overhead);

static void visit_known(struct summary *summary, case_visitor *visit)
{
    for (size_t i = 0; i < summary->results->count; i++)
        if (summary->results->cells[i].is_measured &&
            is_in_slice(summary, &summary->results->indices[i]) &&
            !isnan(overhead_of(summary, i).value))
            visit(summary, i, overhead_of(summary, i));
}

static void count_case(struct summary *summary, size_t index, struct estimate overhead)
{
    if (summary->known == 0 || overhead.value < overhead_of(summary, summary->least).value)
        summary->least = index;
    if (summary->known == 0 || overhead.value > overhead_of(summary, summary->most).value)
        summary->most = index;
    summary->known++;
    summary->unsettled += sweep_is_unsettled(&summary->results->cells[index]);
    summary->cheap += overhead.value < summary->basis.limit;
    summary->near += overhead_is_near(overhead, summary->basis.limit);
}

static uint64_t rank_of(const struct summary *summary, size_t index)
{
    const struct sweep_results *const results = summary->results;
    return results->plan->axes[AXIS_RANK].values[results->indices[index].position[AXIS_RANK]];
}

static struct rank_line *line_of(const struct summary *summary, size_t index)
{
    const struct grid_index *const at = &summary->results->indices[index];
    return &summary->lines[summary->across == AXIS_COUNT ? 0 : at->position[summary->across]];
}

static void find_first_costly(struct summary *summary, size_t index, struct estimate overhead)
{
    struct rank_line *const line = line_of(summary, index);
    const uint64_t rank = rank_of(summary, index);
    if (overhead.value < summary->basis.limit || (line->first_costly && line->first_costly < rank))
        return;
    line->first_costly = rank;
    line->is_costly_near = overhead_is_near(overhead, summary->basis.limit);
}

static void find_reach(struct summary *summary, size_t index, struct estimate overhead)
{
    struct rank_line *const line = line_of(summary, index);
    const uint64_t rank = rank_of(summary, index);
    if (rank < line->reach || (line->first_costly && rank >= line->first_costly))
        return;
    line->reach = rank;
    line->is_reach_near = overhead_is_near(overhead, summary->basis.limit);
}

/* Without memory for the lines, the sentence only counts the cases. */
static void follow_ranks(struct summary *summary)
{
    const struct sweep_slice *const slice = summary->slice;
    const struct axis *const ranks = &summary->results->plan->axes[AXIS_RANK];
    if (slice->rows != AXIS_RANK && slice->columns != AXIS_RANK)
        return;
    summary->across = slice->rows == AXIS_RANK ? slice->columns : slice->rows;
    summary->lines = calloc(extent_of(summary, summary->across), sizeof *summary->lines);
    if (!summary->lines)
        return;
    summary->lowest_rank = UINT64_MAX;
    for (size_t i = 0; i < ranks->count; i++)
        if (ranks->values[i] < summary->lowest_rank)
            summary->lowest_rank = ranks->values[i];
    visit_known(summary, find_first_costly);
    visit_known(summary, find_reach);
}

/* A line whose low ranks are missing shows nothing yet. */
static bool is_telling(const struct summary *summary, const struct rank_line *line)
{
    return line->reach > 0 || line->first_costly == summary->lowest_rank;
}

/* The first of the lines with the highest or the lowest reach, or NULL. */
static const struct rank_line *extreme_line(const struct summary *summary, bool is_highest)
{
    const struct rank_line *found = NULL;
    for (size_t i = 0; summary->lines && i < extent_of(summary, summary->across); i++) {
        const struct rank_line *const line = &summary->lines[i];
        if (is_telling(summary, line) &&
            (!found || (is_highest ? line->reach > found->reach : line->reach < found->reach)))
            found = line;
    }
    return found;
}

/* A line, with those after it that have the same reach. */
struct run_of_lines {
    struct case_title where; /* as " at batch 4 to 64", or empty */
    bool is_near;
};

static struct run_of_lines run_from(const struct summary *summary, const struct rank_line *first)
{
    struct run_of_lines run = {{""}, first->is_costly_near || first->is_reach_near};
    const enum axis_name axis = summary->across;
    if (axis == AXIS_COUNT)
        return run;
    const struct plan *const plan = summary->results->plan;
    const uint64_t *const values = plan->axes[axis].values;
    const size_t start = (size_t)(first - summary->lines);
    size_t last = start;
    for (size_t i = start + 1; i < extent_of(summary, axis) && values[i] > values[i - 1]; i++) {
        const struct rank_line *const line = &summary->lines[i];
        if (axis_has_names(axis) || (is_telling(summary, line) && line->reach != first->reach))
            break;
        if (is_telling(summary, line)) {
            last = i;
            run.is_near |= line->is_costly_near || line->is_reach_near;
        }
    }
    SAY(&run.where, " at %s", axis_phrase(axis, plan->device, values[start]).text);
    if (last > start)
        SAY(&run.where, " to %s", axis_text(axis, plan->device, values[last]).text);
    return run;
}

static void say_reach(struct remark *sentence, const struct summary *summary,
                      const struct rank_line *line)
{
    const struct run_of_lines run = run_from(summary, line);
    if (line->reach > 0)
        SAY(sentence, " up to %srank %" PRIu64 "%s", run.is_near ? "about " : "", line->reach,
            run.where.text);
    else
        SAY(sentence, "%s even rank %" PRIu64 " %s more", run.where.text, line->first_costly,
            run.is_near ? "may add" : "adds");
}

static void say_case(struct remark *sentence, const struct summary *summary, size_t index)
{
    const unsigned on_map = 1U << summary->slice->rows | 1U << summary->slice->columns;
    const struct case_title title =
        sweep_case_title(summary->results, &summary->results->indices[index], ~on_map);
    SAY(sentence, "%s", units_percent(overhead_of(summary, index).value).text);
    if (*title.text)
        SAY(sentence, " (%s)", title.text);
}

static void say_answer(struct remark *sentence, const struct summary *summary)
{
    const struct quantity limit = format_limit(summary->basis.limit);
    const struct rank_line *const best = extreme_line(summary, true);
    const struct rank_line *const worst = extreme_line(summary, false);
    const bool is_sure = summary->near == 0;
    if (summary->cheap == summary->known) {
        SAY(sentence, "%s under %s throughout: the most is ", is_sure ? "stays" : "seems to stay",
            limit.text);
        say_case(sentence, summary, summary->most);
    } else if (summary->cheap == 0) {
        SAY(sentence, "%s over %s throughout: the least is ", is_sure ? "adds" : "seems to add",
            limit.text);
        say_case(sentence, summary, summary->least);
    } else if (best && worst && best->reach > 0) {
        SAY(sentence, "stays under %s", limit.text);
        say_reach(sentence, summary, best);
        if (worst->reach < best->reach) {
            SAY(sentence, ", but%s", worst->reach > 0 ? " only" : "");
            say_reach(sentence, summary, worst);
        }
    } else {
        SAY(sentence, "stays under %s in %zu of %zu cases, and adds up to ", limit.text,
            summary->cheap, summary->known);
        say_case(sentence, summary, summary->most);
    }
}

static void say_scope(struct remark *sentence, const struct summary *summary, bool is_measuring)
{
    const struct sweep_slice *const slice = summary->slice;
    const size_t places = extent_of(summary, slice->rows) * extent_of(summary, slice->columns);
    const struct case_title rest =
        sweep_case_title(summary->results, &slice->at, 1U << slice->rows | 1U << slice->columns);
    if (summary->known < places) {
        SAY(sentence, "%s (%zu of %zu cases", is_measuring ? "so far" : "where it is known",
            summary->known, places);
        if (summary->unsettled > 0)
            SAY(sentence, ", %zu not settled", summary->unsettled);
        SAY(sentence, "), ");
    } else if (summary->unsettled > 0) {
        SAY(sentence, "roughly (%zu case%s did not settle), ", summary->unsettled,
            plural(summary->unsettled));
    }
    if (*rest.text)
        SAY(sentence, "at %s, ", rest.text);
    if (summary->basis.variant != sweep_primary(summary->results))
        SAY(sentence, "with %s, ",
            sweep_variant_in(sweep_case(summary->results, summary->most), summary->basis.variant));
}

struct remark sweep_headline(const struct sweep_results *results, struct figure_basis basis,
                             const struct sweep_slice *slice, bool is_measuring)
{
    struct summary summary = {results, basis, .slice = slice};
    struct remark sentence = {""};
    visit_known(&summary, count_case);
    if (summary.known == 0 && is_measuring) {
        SAY(&sentence, "Measuring where the adapter stays under %s…",
            format_limit(basis.limit).text);
    } else if (summary.known == 0) {
        SAY(&sentence, "No overhead is known here for %s.",
            sweep_variant_name(results, basis.variant));
    } else {
        follow_ranks(&summary);
        say_scope(&sentence, &summary, is_measuring);
        SAY(&sentence, "the adapter ");
        say_answer(&sentence, &summary);
        SAY(&sentence, ".");
        *sentence.text = (char)toupper((unsigned char)*sentence.text);
        free(summary.lines);
    }
    return sentence;
}

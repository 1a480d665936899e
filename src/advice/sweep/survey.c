#include "advice/sweep/survey.h"

#include <stdlib.h>
#include <string.h>

#include "advice/axes.h"
#include "advice/primary.h"
#include "advice/remarks.h"
#include "advice/winner.h"
#include "base/sizes.h"
#include "base/text.h"

static size_t extent(const struct plan *plan, size_t workload, enum axis_name axis)
{
    return axis_bears_on(axis, axis_workload(plan, workload)) ? plan->axes[axis].count : 1;
}

bool survey_name(struct survey *survey, const char *name, size_t *index, struct error *error)
{
    for (*index = 0; *index < survey->name_count; ++*index)
        if (strncmp(survey->names[*index], name, VARIANT_NAME_SIZE - 1) == 0)
            return true;
    if (survey->name_count == MAX_SURVEY_NAMES)
        return FAIL(error, "these workloads have over %d variants: name fewer", MAX_SURVEY_NAMES);
    text_copy(survey->names[survey->name_count++], VARIANT_NAME_SIZE, name);
    return true;
}

static bool add_lineup(struct survey *survey, struct survey_lineup *lineup, struct error *error)
{
    static const char *const choices[] = {
        [CHOICE_FUSE] = "fused", [CHOICE_SEPARATE] = "separate", [CHOICE_MERGE] = "merged"};
    struct case_spec spec;
    struct case_result blank;
    plan_case(survey->plan, survey->count, &spec);
    result_init(&blank, &spec);
    *lineup =
        (struct survey_lineup){survey->count, blank.row_count, .primary_row = primary_row(&blank)};
    survey->stride = size_max(survey->stride, blank.row_count);
    survey->has_decisions |= decision_applies(&blank);
    bool is_named = true;
    for (size_t row = 0; row < blank.row_count; row++)
        is_named &=
            survey_name(survey, blank.variants[row].variant.name, &lineup->names[row], error);
    for (size_t i = 0; i < COUNT_OF(choices) && decision_applies(&blank); i++)
        is_named &= survey_name(survey, choices[i], &survey->choice_names[i], error);
    return is_named;
}

bool survey_open(struct survey *survey, const struct plan *plan, struct error *error)
{
    *survey = (struct survey){.plan = plan};
    for (size_t workload = 0; workload < plan->axes[AXIS_WORKLOAD].count; workload++) {
        if (!add_lineup(survey, &survey->lineups[workload], error))
            return false;
        size_t cases = 1;
        for (enum axis_name axis = AXIS_WORKLOAD + 1; axis < AXIS_COUNT; axis++)
            cases *= extent(plan, workload, axis);
        survey->count += cases;
    }
    return survey_allocate(survey, error);
}

bool survey_allocate(struct survey *survey, struct error *error)
{
    const size_t count = survey->count + 1;
    survey->cells = error_calloc(count * sizeof *survey->cells, error);
    survey->rows = error_calloc(count * survey->stride * sizeof *survey->rows, error);
    return survey->cells && survey->rows;
}

void survey_free(struct survey *survey)
{
    free(survey->cells);
    free(survey->rows);
    free(survey->spots);
    *survey = (struct survey){0};
}

struct survey_estimate survey_narrow(struct estimate estimate)
{
    return (struct survey_estimate){(float)estimate.value, (float)estimate.low,
                                    (float)estimate.high};
}

struct estimate survey_widen(struct survey_estimate narrow)
{
    return (struct estimate){(double)narrow.value, (double)narrow.low, (double)narrow.high};
}

struct survey_row survey_blank_row(void)
{
    return (struct survey_row){NAN, NAN, NAN, {NAN, NAN, NAN}, NAN, NAN, NAN, NAN, .gflops = NAN};
}

static struct survey_row reduce_row(const struct case_result *result, size_t index)
{
    const struct variant_result *const row = &result->variants[index];
    const struct comparison *const versus = &row->versus[VERSUS_BASELINE];
    if (row->failed || row->samples == 0) {
        struct survey_row failure = survey_blank_row();
        failure.has_failed = true;
        return failure;
    }
    return (struct survey_row){
        .median_ns = (float)row->ns.median,
        .min_ns = (float)row->ns.min,
        .p99_ns = (float)row->ns.p99,
        .speedup = survey_narrow(versus->exists && versus->other == 0 ? versus->speedup
                                                                      : UNKNOWN_ESTIMATE),
        .overhead = overhead_is_the_adapters(row) ? (float)row->overhead.value : NAN,
        .is_overhead_sure = !estimate_may_be(row->overhead, 0),
        .roof_share = (float)row->roof.share,
        .cv = (float)row->cv,
        .rows_per_s = (float)row->rows_per_s,
        .gflops = (float)row->gflops,
        .is_rival = winner_is_candidate(result, index),
    };
}

/* The totals for one call give the time of each. */
static void reduce_decision(const struct case_result *result, struct survey_cell *cell)
{
    struct decision decision;
    decision_make(result, 1, &decision);
    cell->is_decided = !isnan(decision.costs.merge_ns.value);
    cell->unmerged = decision.unmerged;
    cell->way = decision.costs.way;
    cell->benefit = survey_narrow(decision.benefit);
    cell->merge_ns = survey_narrow(decision.costs.merge_ns);
    cell->saving_ns = survey_narrow(decision.costs.saving_ns);
    cell->break_even = survey_narrow(decision.break_even);
    decision.total_ns[CHOICE_MERGE] -= decision.costs.merge_ns.value;
    for (enum choice choice = 0; choice < CHOICE_UNDECIDED; choice++)
        cell->call_ns[choice] = (float)decision.total_ns[choice];
}

void survey_reduce(const struct case_result *result, struct survey_cell *cell,
                   struct survey_row *rows)
{
    *cell = (struct survey_cell){true, winner_lead_in(result).is_clear, result->stop,
                                 (float)result->conditions.temp_c,
                                 .disturbances = result->conditions.disturbances};
    if (decision_applies(result))
        reduce_decision(result, cell);
    for (size_t row = 0; row < result->row_count; row++)
        rows[row] = reduce_row(result, row);
}

void survey_add(struct survey *survey, const struct case_result *result)
{
    survey_reduce(result, &survey->cells[result->index],
                  &survey->rows[result->index * survey->stride]);
}

static struct spot listed_spot(const struct survey *survey, size_t index)
{
    return survey->spots[index < survey->count ? index : 0];
}

static size_t workload_of(const struct survey *survey, size_t index)
{
    if (survey->spots)
        return listed_spot(survey, index).at[AXIS_WORKLOAD];
    size_t workload = survey->plan->axes[AXIS_WORKLOAD].count - 1;
    while (survey->lineups[workload].first_case > index)
        workload--;
    return workload;
}

struct survey_case survey_case(const struct survey *survey, size_t index)
{
    return (struct survey_case){survey, &survey->lineups[workload_of(survey, index)],
                                &survey->cells[index], &survey->rows[index * survey->stride]};
}

size_t survey_row_named(const struct survey_lineup *lineup, size_t name)
{
    for (size_t row = 0; row < lineup->row_count; row++)
        if (lineup->names[row] == name)
            return row;
    return lineup->primary_row;
}

struct spot survey_spot(const struct survey *survey, size_t index)
{
    if (survey->spots)
        return listed_spot(survey, index);
    const size_t workload = workload_of(survey, index);
    struct spot spot = {{[AXIS_WORKLOAD] = workload}};
    index -= survey->lineups[workload].first_case;
    for (enum axis_name axis = AXIS_COUNT - 1; axis > AXIS_WORKLOAD; axis--) {
        const size_t count = extent(survey->plan, workload, axis);
        spot.at[axis] = index % count;
        index /= count;
    }
    return spot;
}

static int compare_spots(const void *left, const void *right)
{
    const struct spot *const a = left, *const b = right;
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++)
        if (a->at[axis] != b->at[axis])
            return a->at[axis] < b->at[axis] ? -1 : 1;
    return 0;
}

static size_t listed_index(const struct survey *survey, struct spot spot)
{
    const struct workload *const workload = axis_workload(survey->plan, spot.at[AXIS_WORKLOAD]);
    for (enum axis_name axis = AXIS_WORKLOAD + 1; axis < AXIS_COUNT; axis++)
        if (spot.at[axis] > 0 && !axis_bears_on(axis, workload))
            spot.at[axis] = 0;
    const struct spot *const found =
        bsearch(&spot, survey->spots, survey->count, sizeof spot, compare_spots);
    return found ? (size_t)(found - survey->spots) : survey->count;
}

size_t survey_index(const struct survey *survey, const struct spot *spot)
{
    if (survey->spots)
        return listed_index(survey, *spot);
    const size_t workload = spot->at[AXIS_WORKLOAD];
    size_t index = 0;
    for (enum axis_name axis = AXIS_WORKLOAD + 1; axis < AXIS_COUNT; axis++) {
        const size_t count = extent(survey->plan, workload, axis);
        index = index * count + (count > 1 ? spot->at[axis] : 0);
    }
    return survey->lineups[workload].first_case + index;
}

struct spot survey_spot_of(const struct plan *plan, const uint64_t *values)
{
    struct spot spot = {{0}};
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++) {
        size_t *const low = &spot.at[axis];
        for (size_t high = plan->axes[axis].count; high - *low > 1;) {
            const size_t middle = (*low + high) / 2;
            *(plan->axes[axis].values[middle] <= values[axis] ? low : &high) = middle;
        }
    }
    return spot;
}

struct survey_case survey_case_at(const struct survey *survey, const struct spot *spot)
{
    struct survey_case found = survey_case(survey, survey_index(survey, spot));
    found.lineup = &survey->lineups[spot->at[AXIS_WORKLOAD]];
    return found;
}

void survey_spec(const struct survey *survey, const struct spot *spot, struct case_spec *spec)
{
    struct plan one = *survey->plan;
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++)
        one.axes[axis] = (struct axis){&one.axes[axis].values[spot->at[axis]], 1};
    plan_case(&one, 0, spec);
}

bool survey_varies(const struct survey *survey, enum axis_name axis)
{
    return survey->plan->axes[axis].count > 1 && axis_bears_on_plan(axis, survey->plan);
}

struct case_title survey_phrase(const struct survey *survey, const struct spot *spot,
                                unsigned left_out)
{
    const struct plan *const plan = survey->plan;
    struct case_title phrase = {""};
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++)
        if (extent(plan, spot->at[AXIS_WORKLOAD], axis) > 1 && !(left_out & 1U << axis))
            text_append(
                phrase.text, sizeof phrase.text, "%s%s", *phrase.text ? ", " : "",
                axis_phrase(axis, plan->device, plan->axes[axis].values[spot->at[axis]]).text);
    return phrase;
}

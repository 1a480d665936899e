/* All the decisions so far, in a few sentences. */
#include "tui/views/fusion/fusion.h"
#include "workloads/catalog.h"

/* More ranges of batches than this are given as a count of cases. */
enum { MOST_RANGES = 3 };

enum outcome { OUTCOME_UNKNOWN, OUTCOME_PAYS, OUTCOME_MAY_PAY, OUTCOME_LOSES, OUTCOME_COUNT };

struct question {
    const char *subject;
    bool (*covers)(const struct workload *workload);
    enum outcome (*judge)(const struct fusion *fusion);
};

struct outcomes {
    size_t counts[OUTCOME_COUNT], known;
    bool is_by_batch; /* the cases differ only in their batch, which rises */
};

static bool is_multi(const struct workload *workload)
{
    return workload == &multi_workload;
}

static bool is_pointwise(const struct workload *workload)
{
    return workload->is_pointwise;
}

static enum outcome judge_merging(const struct fusion *fusion)
{
    const struct decision *const decision = &fusion->decision;
    if (!fusion->weighs_merging || isnan(decision->costs.merge_ns.value))
        return OUTCOME_UNKNOWN;
    if (decision->merging == MERGING_MAY_PAY)
        return OUTCOME_MAY_PAY;
    return decision->merging == MERGING_PAYS ? OUTCOME_PAYS : OUTCOME_LOSES;
}

/* Without a measurement, the choice is the prediction's. */
static enum outcome judge_fusing(const struct fusion *fusion)
{
    const bool is_measured = !isnan(fusion->benefit.low);
    const enum choice choice =
        is_measured ? decision_choose_unmerged(fusion->benefit, fusion->threshold) : fusion->choice;
    if (choice == CHOICE_UNDECIDED)
        return is_measured ? OUTCOME_MAY_PAY : OUTCOME_UNKNOWN;
    return choice == CHOICE_FUSE ? OUTCOME_PAYS : OUTCOME_LOSES;
}

static enum outcome outcome_of(const struct pane *pane, const struct question *question,
                               const struct fusion_row *row)
{
    const bool counts = row->is_measured ? !row->has_failed : pane->form.options.predict;
    return counts && question->covers(row->fusion.workload) ? question->judge(&row->fusion)
                                                            : OUTCOME_UNKNOWN;
}

static bool only_batch_rises(const struct fusion *before, const struct fusion *after)
{
    const struct problem *const a = &before->problem, *const b = &after->problem;
    return before->workload == after->workload && a->in == b->in && a->out == b->out &&
           a->rank == b->rank && a->dtype == b->dtype && a->adapter_dtype == b->adapter_dtype &&
           a->cache == b->cache && a->threads == b->threads && a->launch == b->launch &&
           a->batch < b->batch;
}

static struct outcomes count_outcomes(const struct pane *pane, const struct question *question)
{
    const struct fusion_state *const state = fusion_of(pane);
    struct outcomes outcomes = {.is_by_batch = true};
    const struct fusion *before = NULL;
    for (const struct fusion_row *row = state->rows; row < state->rows + state->count; row++) {
        if (!question->covers(row->fusion.workload))
            continue;
        const enum outcome outcome = outcome_of(pane, question, row);
        outcomes.counts[outcome]++;
        outcomes.known += outcome != OUTCOME_UNKNOWN;
        outcomes.is_by_batch &= !before || only_batch_rises(before, &row->fusion);
        before = &row->fusion;
    }
    return outcomes;
}

/* As "at batch 1 to 4, 16", or "in 5 of 8 cases". */
static struct remark where(const struct pane *pane, const struct question *question,
                           const struct outcomes *outcomes, enum outcome outcome)
{
    const struct fusion_row *const end = fusion_of(pane)->rows + fusion_of(pane)->count;
    struct remark phrase = {"at batch"};
    int ranges = 0;
    for (const struct fusion_row *row = fusion_of(pane)->rows; row < end && outcomes->is_by_batch;
         row++) {
        if (outcome_of(pane, question, row) != outcome)
            continue;
        const struct fusion_row *const first = row;
        while (row + 1 < end && outcome_of(pane, question, row + 1) == outcome)
            row++;
        SAY(&phrase, "%s %zu", ranges++ > 0 ? "," : "", first->fusion.problem.batch);
        if (row > first)
            SAY(&phrase, " to %zu", row->fusion.problem.batch);
    }
    if (ranges == 0 || ranges > MOST_RANGES)
        text_format(phrase.text, sizeof phrase.text, "in %zu of %zu case%s",
                    outcomes->counts[outcome], outcomes->known, plural(outcomes->known));
    return phrase;
}

/* A sentence without its full stop, or nothing if no case has an answer. */
static struct remark answer_to(const struct pane *pane, const struct question *question)
{
    const struct outcomes outcomes = count_outcomes(pane, question);
    const bool pays = outcomes.counts[OUTCOME_PAYS] > 0, may = outcomes.counts[OUTCOME_MAY_PAY] > 0;
    struct remark remark = {""};
    if (outcomes.known == 0)
        return remark;
    SAY(&remark, "%s", question->subject);
    if (pays)
        SAY(&remark, " pays %s%s", where(pane, question, &outcomes, OUTCOME_PAYS).text,
            may ? ", and" : "");
    if (outcomes.counts[OUTCOME_MAY_PAY] == outcomes.known)
        SAY(&remark, " is too close to call");
    else if (may)
        SAY(&remark, " is too close to call %s",
            where(pane, question, &outcomes, OUTCOME_MAY_PAY).text);
    if (!pays && !may)
        SAY(&remark, " does not pay");
    else if (outcomes.counts[OUTCOME_LOSES] > 0)
        SAY(&remark, "; elsewhere it does not pay");
    return remark;
}

/* The way to merge where that pays, or else what forbids it. Empty if there is nothing to add. */
static struct remark merging_advice(const struct fusion_state *state)
{
    struct remark remark = {""};
    for (const struct fusion_row *row = state->rows; row < state->rows + state->count; row++) {
        const struct decision *const decision = &row->fusion.decision;
        const enum merge_way way = decision->costs.way;
        if (!row->fusion.weighs_merging)
            continue;
        if (decision->merging == MERGING_HARMS)
            text_format(remark.text, sizeof remark.text,
                        " In %s, a merge would lose too much of the adapter.",
                        dtype_name(row->fusion.problem.dtype));
        else if (merge_way_advice(way) &&
                 (way == WAY_IMPOSSIBLE || judge_merging(&row->fusion) != OUTCOME_LOSES))
            text_format(remark.text, sizeof remark.text, " %s.", merge_way_advice(way));
    }
    return remark;
}

static struct remark say_merging(const struct pane *pane)
{
    static const struct question question = {"merging it into the weights", fusion_weighs_merging,
                                             judge_merging};
    const struct fusion_state *const state = fusion_of(pane);
    const struct remark answer = answer_to(pane, &question);
    const size_t calls = state->run.rules.calls;
    struct remark remark = {""};
    if (*answer.text)
        SAY(&remark, "If an adapter serves %zu call%s, %s.%s", calls, plural(calls), answer.text,
            merging_advice(state).text);
    return remark;
}

static struct remark say_fusing(const struct pane *pane)
{
    static const struct question questions[] = {
        {"Fusing (running the adapter and its layer in one pass)", fusion_weighs_merging,
         judge_fusing},
        {"Fusing four adapters into one pass", is_multi, judge_fusing},
        {"Fusing element-wise operations into one pass", is_pointwise, judge_fusing},
    };
    struct remark remark = {""};
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        const struct remark answer = answer_to(pane, &questions[i]);
        if (*answer.text)
            SAY(&remark, "%s%s.", *remark.text ? " " : "", answer.text);
    }
    return remark;
}

static struct remark say_doubts(const struct fusion_state *state)
{
    size_t disturbed = 0, failed = 0, undecided = 0;
    for (const struct fusion_row *row = state->rows; row < state->rows + state->count; row++) {
        disturbed += row->disturbances != 0;
        failed += row->has_failed;
        undecided += row->is_measured && !row->has_failed && row->fusion.choice == CHOICE_UNDECIDED;
    }
    struct remark remark = {""};
    if (failed > 0)
        SAY(&remark, "%zu case%s failed. ", failed, plural(failed));
    if (disturbed > 0)
        SAY(&remark, "The machine disturbed %zu case%s (!): r measures again.", disturbed,
            plural(disturbed));
    else if (undecided > 0)
        SAY(&remark, "Raise --time to settle the %zu undecided case%s.", undecided,
            plural(undecided));
    text_trim(remark.text);
    return remark;
}

void fusion_gather_answer(const struct pane *pane, struct notes *notes)
{
    const bool predicts = pane->form.options.predict;
    *notes = (struct notes){pane_has_work(pane) ? "Answer so far" : "Answer",
                            .remark = "on loraprof's own kernels"};
    if (predicts)
        notes->title = "Predicted from earlier runs";
    notes_add(notes, "", STYLE_BOLD, say_merging(pane).text);
    notes_add(notes, "", notes->count > 0 ? STYLE_TEXT : STYLE_BOLD, say_fusing(pane).text);
    if (notes->count == 0 && predicts)
        notes_add(notes, "", STYLE_TEXT, "Nothing like these cases has been measured here yet.");
    else if (notes->count == 0 && pane_has_work(pane))
        notes_add(notes, "", STYLE_TEXT, "Measuring the first case…");
    notes_add(notes, "", STYLE_WARNING, say_doubts(fusion_of(pane)).text);
}

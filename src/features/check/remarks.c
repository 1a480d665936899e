#include "features/check/remarks.h"

#include <math.h>
#include <string.h>

#include "features/check/spectrum.h"
#include "features/check/verdicts.h"
#include "model/read/tensor_file.h"
#include "report/merge_loss.h"

/* A merge that would keep less than this is worth making in f32. */
#define AMPLE_SURVIVAL 0.95

/* Of an update beside the weights. */
#define FAINT_SIZE 1e-4
#define HUGE_SIZE 1.0

static const char f32_advice[] =
    "To keep all of it, load the base in f32 to merge, and then serve it in f32 or quantised";
static const char scale_advice[] =
    "Check lora_alpha, use_rslora, and any scale that the merging tool was given.";

const char *check_stage_name(enum check_stage stage)
{
    static const char *const names[] = {[CHECK_READING] = "reading the weights",
                                        [CHECK_SAMPLING] = "sampling text from the model",
                                        [CHECK_SCORING] = "running the model on the text"};
    return names[stage];
}

struct remark check_title(const struct adapter_check *check)
{
    struct remark title = {""};
    SAY(&title, "Adapter %s", check->adapter.name);
    if (check->model.layer_count > 0)
        SAY(&title, " on %s", check->model.name);
    if (check->base_type)
        SAY(&title, " (%s)", check->base_type);
    if (*check->merged_name)
        SAY(&title, ", merged as %s (%s)", check->merged_name, check->merged_type);
    return title;
}

const char *check_16_bit_type(const struct adapter_check *check)
{
    return check->base_type && strcmp(check->base_type, "f16") == 0 ? "f16" : "bf16";
}

struct quantity check_size_text(double relative_size)
{
    return quantity_format(relative_size < 0.1 ? "%#.2g%%" : "%.0f%%", 100 * relative_size);
}

static const struct check_row *first_with_flaw(const struct adapter_check *check,
                                               enum module_flaw flaw)
{
    const struct check_row *row = check->modules;
    while (row + 1 < check->modules + check->module_count && !row->flaws[flaw])
        row++;
    return row;
}

/* Whether the verdict comes from some modules, while others are merged. */
static bool is_partial(const struct check_row *total)
{
    return check_row_judge(total) == MERGE_MERGED ||
           (total->verdicts[MERGE_MERGED] > 0 && total->verdicts[MERGE_NOT_MERGED] > 0);
}

static void say_adapter_state(const struct adapter_check *check, struct remark *remark)
{
    const struct check_row *const total = &check->total;
    if (*check->refusal.message)
        SAY(remark, "The adapter would not load.");
    else if (total->flaws[FLAW_NOT_FINITE] > 0 || *check->not_finite.message)
        SAY(remark, "The adapter is broken: it holds NaN or infinite values.");
    else if (total->flaws[FLAW_ZERO] == total->count)
        SAY(remark, "The adapter does nothing: its update is zero in every module.");
    else if (check->adapter.has_load_fault)
        SAY(remark, "The adapter has trained values, but PEFT would not load it as it is meant.");
    else if (check_row_relative_size(total) < FAINT_SIZE)
        SAY(remark, "The adapter is sound, but its update is so small that it may do little.");
    else if (check->is_for_peft && check->model.layer_count > 0 &&
             file_kind_by_name(check->model.weights.text) != FILE_GGUF)
        SAY(remark, "The adapter is trained, and PEFT would load it on this model.");
    else
        SAY(remark, "The adapter is trained, and no fault was found in its files.");
}

static void say_verdict(const struct adapter_check *check, struct remark *remark)
{
    const struct check_row *const total = &check->total;
    const char *const name = check->merged_name;
    const double survival = check_row_survival(total);
    const struct quantity share = quantity_format("%.1f%%", 100 * survival);
    const size_t wrong = total->verdicts[MERGE_NOT_MERGED] + total->verdicts[MERGE_TOO_WEAK] +
                         total->verdicts[MERGE_TOO_STRONG];
    if (total->verdict == MERGE_MERGED)
        SAY(remark, "Merged: %s holds %s of the adapter's update.", name, share.text);
    else if (total->verdict == MERGE_OTHER_BASE)
        SAY(remark, "Another base: %s is not %s plus this adapter.", name, check->model.name);
    else if (total->verdict == MERGE_NOT_MERGED)
        SAY(remark, "Not merged: %s holds none of the adapter's update.", name);
    else if (check_row_judge(total) == MERGE_UNKNOWN)
        SAY(remark, "Too weak: rounding noise in %s is so large that the update cannot be found.",
            name);
    else if (is_partial(total))
        SAY(remark, "Too %s: %zu of %zu modules in %s are not merged as they should be.",
            total->verdict == MERGE_TOO_WEAK ? "weak" : "strong", wrong, total->count, name);
    else if (total->verdict == MERGE_TOO_WEAK)
        SAY(remark, "Too weak: %s holds only %s of the adapter's update.", name, share.text);
    else
        SAY(remark, "Too strong: %s holds the adapter's update %.2f times over.", name, survival);
}

struct remark check_answer(const struct adapter_check *check)
{
    struct remark answer = {""};
    if (check->total.verdict != MERGE_UNKNOWN)
        say_verdict(check, &answer);
    if (check->total.verdict == MERGE_UNKNOWN || adapter_check_has_fault(check)) {
        SAY(&answer, "%s", *answer.text ? " " : "");
        say_adapter_state(check, &answer);
    }
    return answer;
}

static void say_other_base(const struct adapter_check *check, struct remark *remark)
{
    const struct check_row *const total = &check->total;
    const double survival = check_row_survival(total);
    if (total->flaws[FLAW_OTHER_SHAPE] > 0) {
        const struct check_row *const row = first_with_flaw(check, FLAW_OTHER_SHAPE);
        SAY(remark, "For %s, %s. ", row->name, row->finding);
    } else if (check_row_has_other_base(total)) {
        SAY(remark,
            "Apart from the adapter, their weights differ by %s, which is more than rounding "
            "explains. ",
            percent_visible(check_row_foreign(total)).text);
    } else {
        SAY(remark, "Their norms have different weights, which this adapter does not change. ");
    }
    if (check_row_judge(total) == MERGE_MERGED)
        SAY(remark, "The adapter itself is there (%.0f%%). ", 100 * survival);
    SAY(remark,
        "It may be another version of the model (base or instruct), hold another adapter, or have "
        "been merged into 4-bit weights, as after QLoRA. Give --model the weights that were merged "
        "into.");
    if (check->mixes_formats && !check->model.is_llama_decoder)
        SAY(remark, " llama.cpp's converter may also reorder this architecture's weights: to rule "
                    "that out, check the merged folder before it is converted.");
}

static bool is_quantised(const char *type)
{
    return type[0] == 'q' || type[0] == 'i';
}

static void say_not_merged(const struct adapter_check *check, struct remark *remark)
{
    if (check_row_survival(&check->total) < -0.5) {
        SAY(remark, "The update was subtracted: --model and --merged may be swapped.");
        return;
    }
    SAY(remark, "It acts like the base. Check that merge_and_unload() ran before it was saved, and "
                "that the adapter loaded without a warning.");
    if (is_quantised(check->merged_type))
        SAY(remark, " Merging into weights that are already quantised can also erase all of it.");
}

static void say_too_weak(const struct adapter_check *check, struct remark *remark)
{
    if (check_row_is_rounded_in_16_bits(&check->total) &&
        check_row_judge(&check->total) != MERGE_UNKNOWN)
        SAY(remark, "The update is so small that a merge in %s rounds that much away. %s.",
            check_16_bit_type(check), f32_advice);
    else if (is_quantised(check->merged_type))
        SAY(remark,
            "That is what a merge into weights that are already quantised does, or one at "
            "too small a scale. %s.",
            merge_way_advice(WAY_16_FIRST));
    else
        SAY(remark, "%s", scale_advice);
}

static void say_cause(const struct adapter_check *check, struct remark *remark)
{
    const struct check_row *const total = &check->total, *const worst =
                                                             verdicts_worst_module(check);
    const size_t rounded = total->verdicts[MERGE_NOT_MERGED] + total->verdicts[MERGE_TOO_WEAK];
    if (total->verdict == MERGE_OTHER_BASE)
        say_other_base(check, remark);
    else if (total->verdict == MERGE_MERGED && rounded > 0)
        SAY(remark, "%zu module%s lost a part to rounding in %s. %s.", rounded, plural(rounded),
            check_16_bit_type(check), f32_advice);
    else if (worst && is_partial(total) && worst->verdict == MERGE_NOT_MERGED)
        SAY(remark,
            "%s has none of its update. Check that the tool which merged it knows all the "
            "adapter's targets.",
            worst->name);
    else if (worst && is_partial(total))
        SAY(remark,
            "%s holds %.0f%% of its update. Check alpha_pattern and rank_pattern, and that the "
            "weights were not quantised before the merge.",
            worst->name, 100 * check_row_survival(worst));
    else if (total->verdict == MERGE_NOT_MERGED)
        say_not_merged(check, remark);
    else if (total->verdict == MERGE_TOO_WEAK)
        say_too_weak(check, remark);
    else if (total->verdict == MERGE_TOO_STRONG)
        SAY(remark, "%s%s",
            fabs(check_row_survival(total) - 2) < 0.1
                ? "It may have been merged twice, so start from the plain base. "
                : "",
            scale_advice);
}

static void say_loading(const struct adapter_check *check, struct remark *remark)
{
    if (*check->refusal.message)
        SAY(remark, "The cause: %s.", check->refusal.message);
    else if (*check->adapter.warning)
        SAY(remark, "%s.%s", check->adapter.warning,
            check->adapter.has_load_fault
                ? " The figures are for the adapter as if it loaded whole."
                : "");
}

static void say_values(const struct adapter_check *check, struct remark *remark)
{
    const size_t broken = check->total.flaws[FLAW_NOT_FINITE];
    if (broken > 0)
        SAY(remark, "%zu of %zu modules hold%s NaN or infinite values, such as %s. ", broken,
            check->total.count, broken == 1 ? "s" : "",
            first_with_flaw(check, FLAW_NOT_FINITE)->name);
    else if (*check->not_finite.message)
        SAY(remark, "%s holds NaN or infinite values. ", check->not_finite.message);
    if (*remark->text)
        SAY(remark, "Training diverged, or overflowed f16: use an earlier checkpoint.");
}

static void say_outputs(const struct adapter_check *check, struct remark *remark)
{
    const struct model_scores *const scores = check->scores;
    const double made = scores[CHECKED_BASE].divergence, lost = scores[CHECKED_MERGED].divergence;
    if (check->predicted_tokens == 0)
        return;
    if (isnan(made)) {
        SAY(remark, "The outputs are not finite %s the adapter.",
            isnan(scores[CHECKED_BASE].loss) ? "even without" : "with");
        return;
    }
    SAY(remark, "On %zu tokens%s, the adapter moves the outputs by %.3g nats (KL divergence)",
        check->predicted_tokens,
        check->is_text_sampled ? " that the base model sampled" : " of your text", made);
    if (!isnan(lost))
        SAY(remark, ", and the merged model is %.3g nats from what it should be", lost);
    SAY(remark, ".");
    const bool has_quantised =
        *check->merged_name && (is_quantised(check->merged_type) || is_quantised(check->base_type));
    if (lost > made / 2 && check->total.verdict == MERGE_MERGED)
        SAY(remark, " The adapter is there, so %s.",
            has_quantised ? "that is mostly the error of quantising, which more bits would lower"
                          : "compare the two configs, and any tensors that were trained in full");
    if (check->is_text_sampled)
        SAY(remark, " Such text favours the base, so give --token-ids for the loss on your own.");
}

static void say_size(const struct adapter_check *check, struct remark *remark)
{
    const struct check_row *const total = &check->total;
    const double size = check_row_relative_size(total);
    double modules = 0, ranks = 0, used = 0;
    for (size_t i = 0; i < check->module_count; i++) {
        const struct check_row *const row = &check->modules[i];
        ranks += row->most_used > 0 ? (double)row->most_rank : 0;
        modules += row->most_used > 0;
        used += (double)row->most_used;
    }
    if (used == 0)
        return;
    if (!isnan(size))
        SAY(remark, "The update is %s of the weights' size%s. ", check_size_text(size).text,
            size > HUGE_SIZE ? ", which suggests a wrong scale or diverged training" : "");
    SAY(remark, "On average, rank %.1f of %.3g holds %.0f%% of a module's update.", used / modules,
        ranks / modules, 100 * USED_RANK_SHARE);
}

static void say_ways(const struct adapter_check *check, struct remark *remark)
{
    const struct check_row *const total = &check->total;
    const double kept = check_row_kept(total, TRIED_16_BITS);
    if (check->adapter.cannot_merge && total->flaws[FLAW_ZERO] < total->count)
        SAY(remark, "%s: %s.", merge_way_advice(WAY_IMPOSSIBLE), check->adapter.cannot_merge);
    else if (isnan(kept) || *check->merged_name)
        return;
    else if (kept < AMPLE_SURVIVAL || total->least_kept[TRIED_16_BITS] < LEAST_SURVIVAL)
        SAY(remark, "The update is so small that a merge in %s rounds a part of it away. %s.",
            check_16_bit_type(check), f32_advice);
    else
        SAY(remark, "%s. Give the result as --merged to see what it holds.",
            merge_way_advice(WAY_16_FIRST));
}

static void say_unread(size_t modules, const char *whose, const struct error *why,
                       struct remark *remark)
{
    if (modules > 0)
        SAY(remark, "The %s weights were not read for %zu module%s: %.200s. ", whose, modules,
            plural(modules), why->message);
}

static void say_gaps(const struct adapter_check *check, struct remark *remark)
{
    if (*check->refusal.message)
        return;
    if (*check->adapter.assumed)
        SAY(remark, "Assumed: %s. ", check->adapter.assumed);
    if (*check->model.warning)
        SAY(remark, "%s. ", check->model.warning);
    if (!check->base_type)
        SAY(remark, "Give the base's weights as --model to %ssee what a merge keeps. ",
            check->model.layer_count == 0 ? "check that the adapter fits them, and to " : "");
    say_unread(check->total.flaws[FLAW_NO_BASE], "base's", &check->unread_base, remark);
    say_unread(check->total.flaws[FLAW_NO_MERGED], "merged", &check->unread_merged, remark);
    if (*check->merged_name && check->adapter.other_bytes > 0)
        SAY(remark, "The verdict leaves out the adapter's other tensors, such as a saved head. ");
    if (*check->not_run.message)
        SAY(remark, "The model was not run: %s. ", check->not_run.message);
    else if (check->is_too_large)
        SAY(remark, "A model this large takes minutes to run, so for the loss and the KL "
                    "divergence, add --token-ids FILE or --tokens 256. ");
    else if (*check->merged_not_run.message)
        SAY(remark, "The merged model was not run: %s. ", check->merged_not_run.message);
    text_trim(remark->text);
}

struct remark check_say(const struct adapter_check *check, enum check_topic topic)
{
    static void (*const writers[CHECK_TOPICS])(const struct adapter_check *, struct remark *) = {
        say_cause, say_loading, say_values, say_outputs, say_size, say_ways, say_gaps};
    struct remark remark = {""};
    writers[topic](check, &remark);
    return remark;
}

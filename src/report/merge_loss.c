#include "report/merge_loss.h"

bool loss_allows_in_place(const struct merge_loss *loss, enum dtype dtype)
{
    return dtype == DTYPE_F32 || (loss->worst.survival >= LEAST_SURVIVAL &&
                                  loss->worst.kl <= dtype_traits[dtype].merge_kl_limit);
}

enum merge_way loss_best_way(const struct merge_loss *loss, enum dtype dtype)
{
    if (loss->cannot_merge)
        return WAY_IMPOSSIBLE;
    if (dtype_is_quantised(dtype))
        return loss->worst.survival_merge_first < LEAST_SURVIVAL ? WAY_32_FIRST : WAY_16_FIRST;
    return isnan(loss->worst.survival) || loss_allows_in_place(loss, dtype) ? WAY_DIRECT
                                                                            : WAY_LOSSY;
}

struct quantity loss_share_text(double survival)
{
    const double percent = 100 * fmin(1, fmax(0, survival));
    return quantity_format("%.*f%%", percent >= 99 && percent < 99.95, percent);
}

const char *merge_way_advice(enum merge_way way)
{
    static const char *const advice[] = {
        [WAY_16_FIRST] = "To merge, use the 16-bit weights, then quantise",
        [WAY_32_FIRST] = "To merge, use the weights in f32, then quantise",
        [WAY_IMPOSSIBLE] = "This adapter cannot be merged",
    };
    return advice[way];
}

static const char *subject_of(const struct merge_loss *loss)
{
    return loss->modules > 1 ? "the adapter's worst module" : "the adapter";
}

static void say_in_place(const struct merge_loss *loss, enum dtype dtype, struct remark *remark)
{
    const struct merge_outcome *const worst = &loss->worst;
    SAY(remark, " keeps %s%s of %s", worst->survival < LEAST_SURVIVAL ? "only " : "",
        loss_share_text(worst->survival).text, subject_of(loss));
    if (worst->kl > dtype_traits[dtype].merge_kl_limit)
        SAY(remark, ", and the outputs' KL divergence of %.2g nats is over the limit of %g.",
            worst->kl, dtype_traits[dtype].merge_kl_limit);
    else
        SAY(remark, ", and adds noise of %.2g times its size.", worst->noise);
}

static void say_advice(const struct merge_loss *loss, enum dtype dtype, struct remark *remark)
{
    const enum merge_way way = loss_best_way(loss, dtype);
    const bool is_known = !isnan(loss->worst.survival);
    const struct quantity kept = loss_share_text(loss->worst.survival_merge_first);
    if (way == WAY_IMPOSSIBLE) {
        SAY(remark, "%s: %s.", merge_way_advice(way), loss->cannot_merge);
    } else if (way == WAY_32_FIRST) {
        SAY(remark, "%s to %s: the update is so small that a merge in bf16 keeps only %s.",
            merge_way_advice(way), dtype_name(dtype), kept.text);
    } else if (way == WAY_16_FIRST) {
        SAY(remark, "%s to %s", merge_way_advice(way), dtype_name(dtype));
        if (is_known)
            SAY(remark, ": that keeps %s of %s", kept.text, subject_of(loss));
        SAY(remark, ".");
    } else if (is_known) {
        SAY(remark, "Merging into %s weights", dtype_name(dtype));
        say_in_place(loss, dtype, remark);
    }
}

static void say_other_way(const struct merge_loss *loss, enum dtype dtype, struct remark *remark)
{
    if (!dtype_is_quantised(dtype) || loss->cannot_merge)
        return;
    if (isnan(loss->worst.survival)) {
        SAY(remark, "Merging into weights that are already %s can round most of an adapter away.",
            dtype_name(dtype));
        return;
    }
    SAY(remark,
        loss_allows_in_place(loss, dtype) ? "Merging into weights that are already %s"
                                          : "Do not merge into weights that are already %s: that",
        dtype_name(dtype));
    say_in_place(loss, dtype, remark);
}

static void say_modules(const struct merge_loss *loss, enum dtype dtype, struct remark *remark)
{
    if (loss->modules < 2)
        return;
    SAY(remark, "Each figure is the worst of %zu modules%s.", loss->modules,
        loss->is_whole_adapter ? "" : " of this shape");
    if (loss->lossy_modules > 0)
        SAY(remark, " Merged into %s weights, %zu of them keep%s under half; the worst is %s.",
            dtype_name(dtype), loss->lossy_modules, loss->lossy_modules == 1 ? "s" : "",
            loss->worst_module);
}

static struct remark weights_of(const struct merge_loss *loss)
{
    struct remark remark = {""};
    if (loss->real_modules == 0)
        SAY(&remark, "random weights of deviation %g, as the base's own were not read",
            ASSUMED_WEIGHT_RMS);
    else
        SAY(&remark, "the base's own weights");
    if (loss->real_modules > 0 && loss->real_modules < loss->modules)
        SAY(&remark, ", or random ones in the %zu modules where those could not be read",
            loss->modules - loss->real_modules);
    return remark;
}

static void say_assumptions(const struct merge_loss *loss, enum dtype dtype, struct remark *remark)
{
    const struct quantity size = percent_visible(loss->worst.size);
    if (dtype == DTYPE_F32 || loss->cannot_merge)
        return;
    if (isnan(loss->worst.survival))
        SAY(remark, "What a merge keeps of your adapter is unknown: it has no trained tensors of "
                    "this shape and rank. --adapter-size tries a random one.");
    else if (loss->modules == 0)
        SAY(remark,
            "That is for random weights, and a random adapter %s of their size (--adapter-size).",
            size.text);
    else
        SAY(remark, "That is for your adapter%s on %s; %s %s of their size%s%s.",
            loss->omits_dora ? ", without DoRA's magnitudes," : "", weights_of(loss).text,
            loss->modules > 1 && !loss->is_size_assumed ? "the worst module is" : "it is",
            size.text, loss->is_size_assumed ? ", as --adapter-size says" : "",
            loss->is_scale_assumed && !loss->is_size_assumed ? " at an assumed scale (--alpha)"
                                                             : "");
}

struct remark loss_say(const struct merge_loss *loss, enum dtype dtype, enum loss_topic topic)
{
    static void (*const writers[LOSS_TOPICS])(const struct merge_loss *, enum dtype,
                                              struct remark *) = {say_advice, say_other_way,
                                                                  say_modules, say_assumptions};
    struct remark remark = {""};
    writers[topic](loss, dtype, &remark);
    return remark;
}

struct remark loss_summary(const struct merge_loss *loss, enum dtype dtype)
{
    const struct merge_outcome *const worst = &loss->worst;
    struct remark remark = {""};
    if (loss->cannot_merge)
        SAY(&remark, "%s.", merge_way_advice(WAY_IMPOSSIBLE));
    else if (dtype_is_quantised(dtype) && !isnan(worst->survival))
        SAY(&remark, "Keeps %s merged at 16 bits, %s into %s.",
            loss_share_text(worst->survival_merge_first).text,
            loss_share_text(worst->survival).text, dtype_name(dtype));
    else if (!isnan(worst->survival))
        SAY(&remark, "Merging into %s keeps %s of the adapter.", dtype_name(dtype),
            loss_share_text(worst->survival).text);
    else if (dtype != DTYPE_F32)
        SAY(&remark, "What a merge keeps is unknown.");
    return remark;
}

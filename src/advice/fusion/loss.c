#include "advice/fusion/loss.h"

#include "advice/wording.h"
#include "workloads/merge_loss.h"

#define LEAST_SURVIVAL 0.5

double loss_kl_limit(enum dtype dtype)
{
    static const double limits[DTYPE_COUNT] = {
        [DTYPE_F32] = 0.001, [DTYPE_BF16] = 0.001, [DTYPE_Q8_0] = 0.01, [DTYPE_Q4_0] = 0.1};
    return limits[dtype];
}

bool loss_is_acceptable(const struct merge_loss *loss, enum dtype dtype)
{
    return dtype == DTYPE_F32 ||
           (loss->survival >= LEAST_SURVIVAL && loss->kl <= loss_kl_limit(dtype));
}

struct remark loss_describe(const struct merge_loss *loss, enum dtype dtype)
{
    struct remark remark;
    text_format(
        remark.text, sizeof remark.text,
        "After rounding, %.0f%% of the adapter survives%s, beside noise of %.2g times its size; "
        "the outputs' KL divergence is %.2g nats, %s the limit of %g.",
        fmax(0, 100 * loss->survival),
        loss->survival < LEAST_SURVIVAL ? ", which is too little" : "", loss->noise, loss->kl,
        loss->kl <= loss_kl_limit(dtype) ? "within" : "over", loss_kl_limit(dtype));
    return remark;
}

struct remark loss_describe_assumptions(const struct merge_loss *loss)
{
    struct remark remark;
    if (loss->is_size_assumed)
        text_format(
            remark.text, sizeof remark.text,
            "That assumes random weights, and an adapter %s of their size (--adapter-size).",
            percent_visible(loss->size).text);
    else
        text_format(remark.text, sizeof remark.text,
                    "That is for your adapter on random weights of deviation %g, of which it is %s "
                    "(--adapter-size).",
                    ASSUMED_WEIGHT_RMS, percent_visible(loss->size).text);
    return remark;
}

#include "features/train/memory.h"

#include "base/sizes.h"
#include "model/footprint.h"

/* PEFT keeps the adapter in f32, and so do RMSNorm and the loss their inputs. */
#define F32 4.0

/* Each figure below is bytes for one token, unless it says otherwise. */
struct widths {
    const struct train_step *step;
    double value; /* the bytes of an activation */
    double hidden, query, key, mlp;
};

static bool has(const struct widths *widths, enum block_feature feature)
{
    return widths->step->design.features & feature;
}

static double saved_by_norm(const struct widths *widths, double width)
{
    return width * (widths->step->design.norm == NORM_RMS ? F32 : widths->value);
}

/*
 * With dropout, the CPU has no fused attention. It keeps the weights before and after, and the
 * mask.
 */
static double attention_weights(const struct widths *widths)
{
    return has(widths, ATTENTION_DROPOUT)
               ? F32 * (double)widths->step->model->sizes[SIZE_HEADS] * (double)widths->step->tokens
               : 0;
}

static double saved_by_attention(const struct widths *widths)
{
    const double norms =
        has(widths, QK_NORM) ? saved_by_norm(widths, widths->query + widths->key) : 0;
    return norms + (has(widths, ATTENTION_DROPOUT)
                        ? 3 * (F32 * widths->query + attention_weights(widths))
                        : 2 * widths->value * (widths->query + widths->key));
}

/*
 * Past a sliding window, each such block has a mask of its own, and a copy of the keys and values
 * for each head. This is the mean over all the blocks.
 */
static double saved_by_window(const struct widths *widths)
{
    const struct train_step *const step = widths->step;
    const size_t blocks = step->model->sizes[SIZE_BLOCKS];
    size_t masked = 0;
    for (size_t block = 0; block < size_min(blocks, MODEL_MAX_MIXED_BLOCKS); block++)
        masked += model_block_window(step->model, block) > 0 && step->tokens >= step->model->window;
    return widths->value * ((double)step->tokens + 2 * (widths->query - widths->key)) *
           (double)masked / (double)blocks;
}

static double saved_by_activation(const struct widths *widths)
{
    static const double tensors[ACTIVATION_COUNT] = {[ACTIVATION_SWIGLU] = 3,
                                                     [ACTIVATION_GEGLU] = 3,
                                                     [ACTIVATION_GELU] = 1,
                                                     [ACTIVATION_GELU_NEW] = 4};
    const struct train_step *const step = widths->step;
    /* Each expert's output is saved for the router's gradient. */
    const double outputs = (double)step->model->sizes[SIZE_EXPERTS_PER_TOKEN] * widths->hidden;
    return widths->value * (tensors[step->design.activation] * widths->mlp + outputs);
}

/* Of all the blocks. A frozen matmul saves nothing. */
static double saved_by_blocks(const struct widths *widths)
{
    const double norm = saved_by_norm(widths, widths->hidden);
    const double before = has(widths, NORM_BEFORE) ? norm : 0;
    const double after = (has(widths, NORM_AFTER) ? norm : 0) +
                         (has(widths, RESIDUAL_DROPOUT) ? widths->value * widths->hidden : 0);
    const double saved[] = {[AT_INPUT] = before,
                            [AT_ATTENTION] = saved_by_attention(widths) + saved_by_window(widths),
                            [AFTER_ATTENTION] = after,
                            [AT_MLP] = has(widths, PARALLEL_MLP) ? 0 : before,
                            [AT_ACTIVATION] = saved_by_activation(widths),
                            [AT_OUTPUT] = after};
    double sum = 0;
    for (enum block_point point = AT_INPUT; point <= AT_OUTPUT; point++)
        sum += saved[point] * (double)train_step_reach(widths->step, point);
    return sum;
}

/*
 * Each module saves its input in f32, and x Aᵀ. Modules on one input share it, unless each makes a
 * copy to widen it or for dropout, which saves its mask too.
 */
static double saved_by_adapter(const struct widths *widths)
{
    const struct train_step *const step = widths->step;
    const bool has_dropout = step->adapter->has_dropout;
    const bool shares = widths->value == F32 && !has_dropout;
    double own = 0, shared[AT_OUTPUT + 1] = {0};
    for (size_t layer = 0; layer < step->model->layer_count; layer++) {
        double inputs = 0;
        for (size_t i = 0; i < step->adapter->module_count; i++) {
            const struct adapter_module *const module = &step->adapter->modules[i];
            if (module->layer != layer)
                continue;
            own += module->per_token * (double)train_step_rank(step, module);
            inputs += module->per_token * (double)module->in;
        }
        const enum block_point point =
            block_point_before(block_places_of(&step->model->layers[layer]));
        if (shares)
            shared[point] = fmax(shared[point], inputs);
        else
            own += has_dropout ? 2 * inputs : inputs;
    }
    /* Fused attention has saved its output already. */
    if (!has(widths, ATTENTION_DROPOUT))
        shared[AT_ATTENTION] = 0;
    if (has(widths, PARALLEL_MLP))
        shared[AT_MLP] = fmax(0, shared[AT_MLP] - shared[AT_INPUT]);
    for (enum block_point point = AT_INPUT; point <= AT_OUTPUT; point++)
        own += shared[point];
    return F32 * own;
}

/* The log-probabilities, their gradient, and the logits' gradient. */
static double held_by_loss(const struct widths *widths)
{
    const struct model_layer *const head = train_step_head(widths->step);
    const double each = 3 * (has(widths, BIDIRECTIONAL) ? widths->value : F32) +
                        (has(widths, CAPPED_LOGITS) ? widths->value : 0);
    /* An adapter there adds its f32 outputs, in three steps, to narrower logits that stay. */
    const bool is_widened = head && widths->value < F32 && train_step_adapts(widths->step, head);
    return head ? (each + (is_widened ? widths->value : 0)) * (double)head->out : 0;
}

/* In all. Modules that are trained whole keep the model's type; a config counts them in f32. */
static double trained_whole(const struct widths *widths)
{
    const struct adapter *const adapter = widths->step->adapter;
    if (!adapter->trains_full_modules)
        return adapter->adapts_embedding ? (double)adapter->other_bytes : 0;
    return (double)adapter->other_bytes * (adapter->has_tensors ? 1 : widths->value / F32);
}

/* In all. A module that no token of text reaches has no gradient. */
static void count_adapter(const struct widths *widths, struct train_memory *memory)
{
    const struct train_step *const step = widths->step;
    const struct adapter *const adapter = step->adapter;
    double trained = trained_whole(widths);
    double idle = 0;
    for (size_t i = 0; i < adapter->module_count; i++) {
        const struct adapter_module *const module = &adapter->modules[i];
        *(module->per_token > 0 ? &trained : &idle) +=
            F32 * (double)adapter_module_parameters_at(module, step->rank);
    }
    memory->parts[MEMORY_ADAPTER] = trained + idle;
    memory->parts[MEMORY_GRADIENTS] = trained;
    memory->parts[MEMORY_OPTIMISER] = 2 * trained;
}

static struct train_memory estimate(const struct train_step *step, double base_bytes, double value)
{
    const size_t *const sizes = step->model->sizes;
    const struct widths widths = {step,
                                  value,
                                  (double)sizes[SIZE_HIDDEN],
                                  (double)(sizes[SIZE_HEADS] * sizes[SIZE_HEAD_DIM]),
                                  (double)(sizes[SIZE_KV_HEADS] * sizes[SIZE_HEAD_DIM]),
                                  (double)train_step_mlp_width(step)};
    const double rows = (double)train_step_rows(step), blocks = (double)sizes[SIZE_BLOCKS];
    const double saved = saved_by_blocks(&widths) + saved_by_adapter(&widths);
    /* Two gradients of the widest tensor are alive at once, and PEFT widens one. */
    const double gradients = fmax((value + F32) * widths.mlp, attention_weights(&widths));

    struct train_memory memory = {.parts[MEMORY_BASE] = base_bytes};
    double *const parts = memory.parts;
    count_adapter(&widths, &memory);
    parts[MEMORY_ACTIVATIONS] =
        rows * (saved_by_norm(&widths, widths.hidden) +
                (step->checkpoints ? blocks * value * widths.hidden : saved));
    parts[MEMORY_LOGITS] = rows * held_by_loss(&widths);
    parts[MEMORY_BACKWARD] = rows * (gradients + (step->checkpoints ? saved / blocks : 0));

    /* The adapter's gradients are made as the saved activations are freed. */
    const double at_loss = parts[MEMORY_ACTIVATIONS] + parts[MEMORY_LOGITS];
    const double going_back =
        parts[MEMORY_BACKWARD] + fmax(parts[MEMORY_ACTIVATIONS], parts[MEMORY_GRADIENTS]);
    /* AdamW makes two copies of each tensor in turn, which counts for a whole embedding. */
    const double at_update =
        parts[MEMORY_GRADIENTS] +
        2 * fmin(trained_whole(&widths), value * widths.hidden * (double)sizes[SIZE_VOCABULARY]);
    memory.peak = base_bytes + parts[MEMORY_ADAPTER] + parts[MEMORY_OPTIMISER] +
                  fmax(fmax(at_loss, going_back), at_update);
    return memory;
}

struct train_memory train_memory_of(const struct train_step *step)
{
    const size_t choice = train_memory_keeps_type(step) ? step->choice : DTYPE_BF16;
    const struct weight_bytes base = footprint_of_weights(choice, step->model);
    return estimate(step, base.quantised + base.plain, step->dtype == DTYPE_F32 ? F32 : 2);
}

struct train_memory train_memory_widened(const struct train_step *step)
{
    const struct weight_bytes base = footprint_of_weights(step->choice, step->model);
    return estimate(step, base.quantised + 2 * base.plain, F32);
}

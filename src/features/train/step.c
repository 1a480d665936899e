#include "features/train/step.h"

#include "base/sizes.h"

bool train_step_open(struct train_step *step, const struct plan *plan, const struct model *model,
                     const struct adapter *adapter, const struct training_options *options,
                     struct error *error)
{
    const uint64_t type = plan->axes[AXIS_DTYPE].values[0];
    *step = (struct train_step){model,
                                adapter,
                                .choice = plan_type_choice(plan, type),
                                dtype_of_choice(type),
                                plan->axes[AXIS_BATCH].values[0],
                                options->tokens,
                                plan->axes[AXIS_THREADS].values[0],
                                .checkpoints = options->checkpoints};
    if (model->layer_count == 0)
        return FAIL(error, "a training step needs the whole model: add --model");
    if (adapter_totals(adapter).has_dora)
        return FAIL(error, "training DoRA costs more than LoRA, and is not estimated" TRY_TARGETS);
    if (!block_design_of(model, &step->design, error))
        return false;
    for (size_t i = 0; i < adapter->module_count; i++)
        if (adapter->modules[i].per_token > 0 && adapter->modules[i].layer != ADAPTER_NO_LAYER)
            return true;
    return FAIL(error, "no adapted layer runs for a token of text: `loraprof inspect` lists them");
}

bool training_fit_tokens(struct training_options *options, const struct model *model,
                         bool are_given, struct error *error)
{
    struct block_design design;
    if (model->positions == 0 || !block_design_of(model, &design, &(struct error){""}) ||
        !(design.features & NO_ROPE))
        return true;
    while (!are_given && options->tokens > model->positions)
        options->tokens /= 2;
    return options->tokens <= model->positions ||
           FAIL(error, "%.40s has %zu positions: give so many --tokens at most", model->name,
                model->positions);
}

size_t train_step_mlp_width(const struct train_step *step)
{
    const struct model *const model = step->model;
    size_t values = 0;
    for (size_t i = 0; i < model->layer_count; i++)
        if (block_places_of(&model->layers[i]) == PLACE_MLP_OUTPUT)
            values += model->layers[i].in * model->layers[i].per_token;
    return size_max(1, values / model->sizes[SIZE_BLOCKS]);
}

const struct model_layer *train_step_head(const struct train_step *step)
{
    for (size_t i = 0; i < step->model->layer_count; i++)
        if (step->model->layers[i].gives_logits)
            return &step->model->layers[i];
    return NULL;
}

bool train_step_adapts(const struct train_step *step, const struct model_layer *layer)
{
    for (size_t i = 0; i < step->adapter->module_count; i++)
        if (step->adapter->modules[i].layer == (size_t)(layer - step->model->layers))
            return true;
    return false;
}

enum block_point block_point_before(unsigned places)
{
    if (places & PLACES_BEFORE_ATTENTION)
        return AT_INPUT;
    if (places & PLACES_IN_ATTENTION)
        return AT_ATTENTION;
    if (places & PLACE_MLP_INPUT)
        return AT_MLP;
    return places & PLACE_MLP_OUTPUT ? AT_ACTIVATION : AT_OUTPUT;
}

static unsigned places_of(const struct train_step *step, const struct adapter_module *module)
{
    return module->layer == ADAPTER_NO_LAYER ? 0
                                             : block_places_of(&step->model->layers[module->layer]);
}

/* The lowest block that has an adapter, and where it has them. */
struct lowest {
    size_t block;
    unsigned places;
};

static struct lowest lowest_of(const struct train_step *step)
{
    struct lowest lowest = {step->model->sizes[SIZE_BLOCKS], 0};
    for (size_t i = 0; i < step->adapter->module_count; i++) {
        const struct adapter_module *const module = &step->adapter->modules[i];
        const unsigned places = places_of(step, module);
        if (places && module->first_block < lowest.block)
            lowest = (struct lowest){module->first_block, 0};
        lowest.places |= module->first_block == lowest.block ? places : 0;
    }
    return lowest;
}

/* The adapters whose outputs flow into that point of their own block. */
static unsigned places_upstream(const struct train_step *step, enum block_point point)
{
    const unsigned of_mlp = step->design.features & PARALLEL_MLP ? 0 : PLACES_IN_ATTENTION;
    const unsigned places[] = {[AT_INPUT] = 0,
                               [AT_ATTENTION] = PLACES_BEFORE_ATTENTION,
                               [AFTER_ATTENTION] = PLACES_IN_ATTENTION,
                               [AT_MLP] = of_mlp,
                               [AT_ACTIVATION] = of_mlp | PLACE_MLP_INPUT,
                               [AT_OUTPUT] = ~0u};
    return places[point];
}

size_t train_step_reach(const struct train_step *step, enum block_point point)
{
    const size_t blocks = step->model->sizes[SIZE_BLOCKS];
    const struct lowest lowest = lowest_of(step);
    if (step->checkpoints || step->adapter->adapts_embedding)
        return blocks;
    return lowest.block == blocks
               ? 0
               : blocks - lowest.block - !(lowest.places & places_upstream(step, point));
}

double train_step_share_with_dx(const struct train_step *step, const struct adapter_module *module)
{
    const unsigned places = places_of(step, module);
    const size_t reach = train_step_reach(step, block_point_before(places));
    if (!places)
        return reach > 0;
    const double in_one_block = (double)step->model->layers[module->layer].experts;
    return module->first_block + reach < step->model->sizes[SIZE_BLOCKS]
               ? fmax(0, 1 - in_one_block / (double)module->count)
               : 1;
}

const char *train_step_type_name(const struct train_step *step)
{
    return step->choice == TYPES_AS_STORED ? dtype_name(step->dtype) : dtype_names[step->choice];
}

struct remark train_step_title(const struct train_step *step, bool is_timed)
{
    struct remark title = {""};
    SAY(&title, "%zu sequence%s of %zu token%s, %s", step->sequences, plural(step->sequences),
        step->tokens, plural(step->tokens), train_step_type_name(step));
    if (step->rank > 0)
        SAY(&title, ", rank %zu", step->rank);
    if (is_timed && step->checkpoints)
        SAY(&title, ", checkpointing");
    if (is_timed && step->threads > 1)
        SAY(&title, ", %zu threads", step->threads);
    return title;
}

/* Lists a model's layers in one choice of types, and groups them so that each is timed once. */
#include "features/cost/cost.h"

#include <string.h>

#include "base/sizes.h"

/* A head with more weights is timed on SLICE of them, as is any layer where ranks are compared. */
#define HUGE_HEAD (48 * MIB)
#define HUGE_LAYER (72 * MIB)
#define SLICE (16 * MIB)

static bool have_one_type(const struct cost_line *a, const struct cost_line *b)
{
    return strcmp(layer_type_name(a->type), layer_type_name(b->type)) == 0;
}

static bool are_one_line(const struct cost_line *first, const struct cost_line *line)
{
    const struct adapter_module *const a = first->adapted, *const b = line->adapted;
    return strcmp(first->module, line->module) == 0 && first->in == line->in &&
           first->out == line->out && have_one_type(first, line) &&
           (a && b ? a->rank == b->rank && a->scale == b->scale && a->is_dora == b->is_dora
                   : a == b);
}

/* Layers that are stored in different types share a line, if they are timed in one. */
static void add_line(struct cost_layout *layout, struct cost_line line)
{
    struct cost_line *same = layout->lines;
    while (same < layout->lines + layout->line_count && !are_one_line(same, &line))
        same++;
    if (same == layout->lines + layout->line_count) {
        layout->lines[layout->line_count++] = line;
        return;
    }
    same->count += line.count;
    same->per_token += line.per_token;
    same->bytes += line.bytes;
}

/* Where the line has only some of the layer's blocks, it gets each type in proportion. */
static void add_in_each_type(struct cost_layout *layout, const struct model *model,
                             const struct model_layer *layer, struct cost_line whole)
{
    const struct type_shares shares = layer_type_shares(layout->choice, model, layer);
    const bool is_stored = layout->choice == TYPES_AS_STORED && layer->type_name;
    for (size_t i = 0, left = whole.count; i < shares.count; i++) {
        struct cost_line line = whole;
        line.type = shares.of[i].type;
        line.count = i + 1 == shares.count
                         ? left
                         : size_divide_up(whole.count * shares.of[i].modules, layer->count);
        left -= line.count;
        line.per_token *= (double)line.count / (double)whole.count;
        line.bytes = (double)line.count *
                     (is_stored ? (double)layer->bytes / (double)layer->count
                                : (double)(line.in * line.out) * dtype_bytes(line.type.dtype));
        if (line.count > 0)
            add_line(layout, line);
    }
}

static void add_adapted_lines(const struct model_cost *cost, struct cost_layout *layout,
                              size_t layer, struct cost_line *rest)
{
    for (size_t i = 0; i < cost->adapter->module_count; i++) {
        const struct adapter_module *const module = &cost->adapter->modules[i];
        if (module->layer != layer || module->per_token <= 0)
            continue;
        const struct model_layer outside = {.role = module->role,
                                            module->in,
                                            module->out,
                                            module->count,
                                            .gives_logits = module->role == ROLE_HEAD};
        add_in_each_type(layout, cost->model,
                         layer == ADAPTER_NO_LAYER ? &outside : &cost->model->layers[layer],
                         (struct cost_line){module->module, module->role, module->in, module->out,
                                            module->count, module->per_token, .adapted = module});
        rest->count -= size_min(rest->count, module->count);
        rest->per_token -= module->per_token;
    }
}

static void list_lines(const struct model_cost *cost, struct cost_layout *layout)
{
    for (size_t i = 0; i < cost->model->layer_count; i++) {
        const struct model_layer *const layer = &cost->model->layers[i];
        struct cost_line rest = {layer->module, layer->role,
                                 layer->in,     layer->out,
                                 layer->count,  .per_token = (double)layer->per_token};
        add_adapted_lines(cost, layout, i, &rest);
        if (rest.count > 0 && layer->per_token > 0)
            add_in_each_type(layout, cost->model, layer, rest);
    }
    add_adapted_lines(cost, layout, ADAPTER_NO_LAYER, &(struct cost_line){0});
}

static bool costs_the_same(const struct model_cost *cost, const struct cost_line *first,
                           const struct cost_line *line)
{
    const struct adapter_module *const a = first->adapted, *const b = line->adapted;
    return first->in == line->in && first->out == line->out && have_one_type(first, line) &&
           (first->role == ROLE_EXPERT) == (line->role == ROLE_EXPERT) &&
           (!b || (a && a->is_dora == b->is_dora &&
                   (cost->ranks != RANKS_OF_ADAPTER || a->rank == b->rank)));
}

size_t cost_line_slice(const struct cost_line *line, size_t weights)
{
    return size_min(line->out, size_round_up(size_divide_up(weights, line->in), 256));
}

static void add_shapes(const struct model_cost *cost, struct cost_layout *layout, bool adapted)
{
    for (struct cost_line *line = layout->lines; line < layout->lines + layout->line_count;
         line++) {
        if ((line->adapted != NULL) != adapted)
            continue;
        while (line->shape < layout->shape_count &&
               !costs_the_same(cost, layout->shapes[line->shape].line, line))
            line->shape++;
        const size_t weights = line->in * line->out;
        const bool is_huge = (line->role == ROLE_HEAD && weights > HUGE_HEAD) ||
                             (cost->ranks == RANKS_COMPARED && weights > HUGE_LAYER);
        if (line->shape == layout->shape_count)
            layout->shapes[layout->shape_count++] =
                (struct cost_shape){line, is_huge ? cost_line_slice(line, SLICE) : line->out};
    }
}

/* The first shape of the type that most of the adapted weights have. */
static size_t loss_shape_of(const struct cost_layout *layout)
{
    size_t best = 0;
    double most = 0;
    for (size_t shape = 0; shape < layout->adapted_count; shape++) {
        double weights = 0;
        for (const struct cost_line *line = layout->lines;
             line < layout->lines + layout->line_count; line++)
            if (line->adapted && have_one_type(line, layout->shapes[shape].line))
                weights += (double)line->count * (double)(line->in * line->out);
        best = weights > most ? shape : best;
        most = fmax(most, weights);
    }
    return best;
}

bool cost_layout_fill(const struct model_cost *cost, size_t choice, struct cost_layout *layout,
                      struct error *error)
{
    const size_t most = 2 * (cost->model->layer_count + cost->adapter->module_count);
    *layout =
        (struct cost_layout){choice, .lines = error_calloc(most * sizeof *layout->lines, error),
                             error_calloc(most * sizeof *layout->shapes, error)};
    if (!layout->lines || !layout->shapes)
        return false;
    list_lines(cost, layout);
    add_shapes(cost, layout, true);
    layout->adapted_count = layout->shape_count;
    layout->loss_shape = loss_shape_of(layout);
    add_shapes(cost, layout, false);
    return layout->adapted_count > 0 ||
           FAIL(error, "no adapted layer runs for a token of text: `loraprof inspect` lists them");
}

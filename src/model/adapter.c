#include "model/adapter.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/sizes.h"
#include "base/text.h"

struct adapter_module adapter_module_on(const struct model *model, const struct model_layer *layer,
                                        size_t count)
{
    struct adapter_module module = {
        .role = layer->role,
        .in = layer->in,
        .out = layer->out,
        .count = count,
        .per_token = (double)count * (double)layer->per_token / (double)layer->count,
        .layer = (size_t)(layer - model->layers),
    };
    text_copy(module.module, sizeof module.module, layer->module);
    return module;
}

static bool are_alike(const struct adapter_module *a, const struct adapter_module *b)
{
    return a->layer == b->layer && a->in == b->in && a->out == b->out && a->rank == b->rank &&
           a->scale == b->scale && a->is_scale_assumed == b->is_scale_assumed &&
           a->is_dora == b->is_dora && strcmp(a->module, b->module) == 0;
}

static bool join_group(struct adapter *adapter, const struct adapter_module *module)
{
    for (size_t i = 0; i < adapter->module_count; i++) {
        struct adapter_module *const group = &adapter->modules[i];
        if (!are_alike(group, module))
            continue;
        group->count += module->count;
        group->first_block = size_min(group->first_block, module->first_block);
        group->per_token += module->per_token;
        group->bytes = size_add(group->bytes, module->bytes);
        return true;
    }
    return false;
}

static bool make_room(struct adapter_module **modules, size_t count, struct error *error)
{
    struct adapter_module *const grown = array_make_room(*modules, count, sizeof *grown);
    if (!grown)
        return FAIL(error, "no memory is left for its modules: close other programs");
    *modules = grown;
    return true;
}

bool adapter_add(struct adapter *adapter, const struct adapter_module *module, struct error *error)
{
    if (join_group(adapter, module))
        return true;
    if (adapter->module_count == ADAPTER_MAX_GROUPS)
        return FAIL(error,
                    "its modules have over %d combinations of name, shape, rank and scale: that is "
                    "the limit, so describe a like adapter with --model and --targets",
                    ADAPTER_MAX_GROUPS);
    if (!make_room(&adapter->modules, adapter->module_count, error))
        return false;
    size_t place = adapter->module_count++;
    for (; place > 0 && adapter->modules[place - 1].layer > module->layer; place--)
        adapter->modules[place] = adapter->modules[place - 1];
    adapter->modules[place] = *module;
    return true;
}

bool adapter_add_pairs(struct adapter *adapter, struct adapter_module pair, size_t a_step,
                       size_t b_step, struct error *error)
{
    const size_t count = pair.count;
    if (count > ADAPTER_MAX_MODULES - adapter->pair_count)
        return FAIL(error,
                    "it has over %d modules: that is the limit, so time single layers with "
                    "`loraprof run --dim INxOUT`",
                    ADAPTER_MAX_MODULES);
    pair.count = 1;
    pair.is_stacked = count > 1;
    for (size_t i = 0; i < count; i++) {
        if (!make_room(&adapter->pairs, adapter->pair_count, error))
            return false;
        adapter->pairs[adapter->pair_count++] = pair;
        pair.expert++;
        pair.a.offset += a_step;
        pair.b.offset += b_step;
    }
    return true;
}

void adapter_note(char note[ADAPTER_NOTE_SIZE], const char *format, ...)
{
    char clause[ADAPTER_NOTE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(clause, sizeof clause, format, arguments);
    va_end(arguments);
    text_sanitize(clause);
    if (!strstr(note, clause))
        text_append(note, ADAPTER_NOTE_SIZE, "%s%s", note[0] ? "; " : "", clause);
}

void adapter_warn(struct adapter *adapter, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add_sentence(adapter->warning, sizeof adapter->warning, format, arguments);
    va_end(arguments);
}

double adapter_scale(double alpha, size_t rank, bool rslora)
{
    return alpha / (rslora ? sqrt((double)rank) : (double)rank);
}

size_t adapter_module_parameters_at(const struct adapter_module *module, size_t rank)
{
    const size_t each = (rank > 0 ? rank : module->rank) * (module->in + module->out) +
                        (module->is_dora ? module->out : 0);
    return size_multiply(each, module->count);
}

size_t adapter_module_parameters(const struct adapter_module *module)
{
    return adapter_module_parameters_at(module, 0);
}

struct adapter_totals adapter_totals(const struct adapter *adapter)
{
    struct adapter_totals totals = {0};
    for (size_t i = 0; i < adapter->module_count; i++) {
        const struct adapter_module *const module = &adapter->modules[i];
        totals.has_dora |= module->is_dora;
        totals.modules += module->count;
        totals.parameters = size_add(totals.parameters, adapter_module_parameters(module));
        totals.bytes = size_add(totals.bytes, module->bytes);
    }
    return totals;
}

const char *adapter_type_name(const struct adapter *adapter)
{
    return adapter->has_tensors && adapter->type_name ? adapter->type_name : "f32";
}

enum adapter_dtype adapter_own_dtype(const struct adapter *adapter)
{
    for (enum adapter_dtype dtype = 0; dtype < ADAPTER_DTYPE_COUNT; dtype++)
        if (strcmp(adapter_type_name(adapter), adapter_dtype_names[dtype]) == 0)
            return dtype;
    return ADAPTER_F32;
}

double adapter_arithmetic_share(const struct adapter *adapter, const struct model *model)
{
    double added = 0;
    for (size_t i = 0; i < adapter->module_count; i++) {
        const struct adapter_module *const module = &adapter->modules[i];
        added += module->per_token * (double)(module->rank * (module->in + module->out));
    }
    return model->layer_count > 0 ? added / model_weights_per_token(model) : (double)NAN;
}

void adapter_pair_name(const struct adapter_module *pair, char *name, size_t size)
{
    text_copy(name, size, pair->module);
    if (pair->is_stacked)
        text_append(name, size, "[%zu]", pair->expert);
}

void adapter_override(struct adapter *adapter, size_t rank, double alpha, bool rslora)
{
    const size_t count = adapter->module_count;
    for (size_t i = 0; i < count; i++) {
        if (rank == 0 || rank == adapter->modules[i].rank)
            continue;
        adapter->has_tensors = false;
        adapter_note(adapter->assumed, "rank %zu in place of the adapter's own", rank);
    }
    for (size_t i = 0; alpha > 0 && i < adapter->pair_count; i++) {
        adapter->pairs[i].scale = adapter_scale(alpha, adapter->pairs[i].rank, rslora);
        adapter->pairs[i].is_scale_assumed = false;
        adapter->embedding_scale = NAN;
    }
    adapter->module_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct adapter_module module = adapter->modules[i];
        module.rank = rank > 0 ? rank : module.rank;
        if (alpha > 0) {
            module.scale = adapter_scale(alpha, module.rank, rslora);
            module.is_scale_assumed = false;
        }
        if (!adapter->has_tensors)
            module.bytes = size_multiply(adapter_module_parameters(&module), sizeof(float));
        if (!join_group(adapter, &module))
            adapter->modules[adapter->module_count++] = module;
    }
}

/* The copy has as much room as array_make_room() expects. */
static struct adapter_module *copy_modules(const struct adapter_module *modules, size_t count,
                                           struct error *error)
{
    struct adapter_module *const copy = error_calloc((2 * count + 1) * sizeof *copy, error);
    return copy && count > 0 ? memcpy(copy, modules, count * sizeof *copy) : copy;
}

bool adapter_copy(const struct adapter *adapter, struct adapter *copy, struct error *error)
{
    *copy = *adapter;
    copy->modules = copy_modules(adapter->modules, adapter->module_count, error);
    copy->pairs = copy_modules(adapter->pairs, adapter->pair_count, error);
    return copy->modules && copy->pairs;
}

void adapter_free(struct adapter *adapter)
{
    free(adapter->modules);
    free(adapter->pairs);
    *adapter = (struct adapter){0};
}

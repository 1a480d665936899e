#include "features/inspect/columns.h"

#include <math.h>

/* A model's own layer has rank 0, and leaves the adapter's columns empty. */
static void fill(const struct adapter_module *module, const char *role, struct record *record)
{
    const bool is_adapted = module->rank > 0;
    const bool is_unplaced = module->per_token == 0 && module->role != ROLE_VISION;
    record_text(record, "module", module->module);
    record_text(record, "role", role);
    record_count(record, "in", true, module->in);
    record_count(record, "out", true, module->out);
    record_count(record, "count", true, module->count);
    record_count(record, "rank", is_adapted, module->rank);
    record_real(record, "scale", is_adapted ? module->scale : (double)NAN);
    record_boolean(record, "scale_assumed", is_adapted, module->is_scale_assumed);
    record_boolean(record, "dora", is_adapted, module->is_dora);
    record_real(record, "per_token", is_unplaced ? (double)NAN : module->per_token);
    record_count(record, "parameters", is_adapted, adapter_module_parameters(module));
    record_count(record, "bytes", is_adapted, module->bytes);
    record_format(record);
}

static void fill_layer(const void *source, size_t row, struct record *record)
{
    const struct model *const model = source;
    const struct model_layer *const layer = &model->layers[row];
    const struct adapter_module module = adapter_module_on(model, layer, layer->count);
    fill(&module, model_role_name(model, layer), record);
}

static void fill_module(const void *source, size_t row, struct record *record)
{
    const struct adapter_module *const module = &((const struct adapter *)source)->modules[row];
    fill(module, layer_role_names[module->role], record);
}

struct records layer_rows_of_model(const struct model *model)
{
    return (struct records){model->layer_count, fill_layer, model};
}

struct records layer_rows_of_adapter(const struct adapter *adapter)
{
    return (struct records){adapter->module_count, fill_module, adapter};
}

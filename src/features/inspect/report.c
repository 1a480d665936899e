#include "features/inspect/report.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "report/wording.h"

enum {
    MODULE,
    ROLE,
    IN,
    OUT,
    COUNT,
    TYPE,
    BASE_TYPE,
    PER_TOKEN,
    WEIGHTS,
    RANK,
    SCALE,
    PARAMETERS,
    BYTES
};

/* NUMBERS_WIDTH is that of the columns that are never dropped, apart from the name. */
enum { NUMBERS_WIDTH = 34, MIN_NAME_WIDTH = 16 };

struct listing {
    const struct model *model;
    const struct adapter *adapter;
    int width; /* of the terminal */
};

static struct quantity format_integer(double value)
{
    return quantity_format("%.0f", value);
}

/* A model and an adapter each leave the other's columns blank. */
static const struct table_column columns[] = {
    [MODULE] = {"module", .is_text = true},
    [ROLE] = {"role", .drop_order = 3, .is_text = true},
    [IN] = {"in", .format = format_integer},
    [OUT] = {"out", .format = format_integer},
    [COUNT] = {"count", .format = format_integer},
    [TYPE] = {"type", .is_text = true},
    [BASE_TYPE] = {"base type", .drop_order = 1, .is_text = true},
    [PER_TOKEN] = {"per token", .drop_order = 2, .format = format_integer},
    [WEIGHTS] = {"weights", .drop_order = 1, .format = units_count},
    [RANK] = {"rank", .format = format_integer},
    [SCALE] = {.heading = "scale"},
    [PARAMETERS] = {"params", .drop_order = 2, .format = units_count},
    [BYTES] = {"bytes", .drop_order = 1, .format = units_bytes},
};

/* A name that is too long for the terminal loses its middle, which says the least. */
static struct table_cell name_cell(const char *name, int width)
{
    const int room = int_max(width - NUMBERS_WIDTH, MIN_NAME_WIDTH);
    const int length = (int)strlen(name), start = room / 3;
    return length <= room ? cell_text(name)
                          : cell_format("%.*s~%s", start, name, name + length - (room - start - 1));
}

static void fill_shape(const struct adapter_module *module, const char *role, int width,
                       struct table_cell *row)
{
    row[MODULE] = name_cell(module->module, width);
    row[ROLE] = cell_text(role);
    row[IN] = cell_number((double)module->in);
    row[OUT] = cell_number((double)module->out);
    row[COUNT] = cell_number((double)module->count);
}

/* Of the base weights under the module. Empty where they are not at hand. */
static const char *base_type(const struct model *model, const struct adapter_module *module)
{
    const char *const name =
        module->layer == ADAPTER_NO_LAYER ? NULL : model->layers[module->layer].type_name;
    return name ? name : "";
}

static struct table_cell bytes_cell(size_t bytes)
{
    return bytes > 0 ? cell_number((double)bytes) : BLANK_CELL;
}

static size_t stored_bytes(const struct model *model)
{
    size_t bytes = 0;
    for (size_t i = 0; i < model->layer_count; i++)
        bytes = size_add(bytes, model->layers[i].bytes);
    return bytes;
}

static void fill_layer(const void *source, size_t index, struct table_cell *row)
{
    const struct listing *const listing = source;
    const struct model *const model = listing->model;
    if (index == model->layer_count) {
        row[MODULE] = cell_text("total");
        row[COUNT] = cell_number((double)model_modules(model));
        row[WEIGHTS] = cell_number(model_weights(model));
        row[BYTES] = bytes_cell(stored_bytes(model));
        return;
    }
    const struct model_layer *const layer = &model->layers[index];
    const struct adapter_module all = adapter_module_on(model, layer, layer->count);
    fill_shape(&all, model_role_name(model, layer), listing->width, row);
    row[TYPE] = cell_text(base_type(model, &all));
    row[BYTES] = bytes_cell(layer->bytes);
    row[PER_TOKEN] = cell_number((double)layer->per_token);
    row[WEIGHTS] = cell_number(model_layer_weights(layer));
}

static void fill_module(const void *source, size_t index, struct table_cell *row)
{
    const struct listing *const listing = source;
    if (index == listing->adapter->module_count) {
        const struct adapter_totals totals = adapter_totals(listing->adapter);
        row[MODULE] = cell_text("total");
        row[COUNT] = cell_number((double)totals.modules);
        row[PARAMETERS] = cell_number((double)totals.parameters);
        row[BYTES] = cell_number((double)totals.bytes);
        return;
    }
    const struct adapter_module *const module = &listing->adapter->modules[index];
    fill_shape(module, layer_role_names[module->role], listing->width, row);
    row[BASE_TYPE] = cell_text(base_type(listing->model, module));
    row[RANK] = cell_number((double)module->rank);
    row[SCALE] = cell_format("%.4g%s", module->scale, module->is_scale_assumed ? "?" : "");
    row[PARAMETERS] = cell_number((double)adapter_module_parameters(module));
    row[BYTES] = cell_number((double)module->bytes);
}

void inspect_print_model(struct printer *printer, const struct model *model)
{
    const struct listing listing = {model, NULL, printer->width};
    struct remark answer = {""};
    SAY(&answer, "They hold %s weights. A token is multiplied by %s weights.",
        units_count(model_weights(model)).text, units_count(model_weights_per_token(model)).text);
    if (model_type_name(model))
        SAY(&answer, " Those take %s as stored, and the commonest type is %s.",
            units_bytes(model_bytes_per_token(model)).text, model_type_name(model));
    print_title(printer, "Model %s (%s): its linear layers", model->name, model->type);
    print_answer(printer, answer.text);
    print_table(printer, &(struct table){columns, COUNT_OF(columns), model->layer_count + 1,
                                         .fill_row = fill_layer, .context = &listing});
    if (*model->weights.text) {
        struct path shown = model->weights;
        text_sanitize(shown.text);
        print_formatted(printer, "Read from %s.", shown.text);
    }
}

void inspect_print_adapter(struct printer *printer, const struct adapter *adapter,
                           const struct model *model)
{
    const struct listing listing = {model, adapter, printer->width};
    const struct adapter_totals totals = adapter_totals(adapter);
    struct remark base = {""}, answer = {""};
    SAY(&answer, "It has %zu parameters in %zu bytes as %s%s.", totals.parameters, totals.bytes,
        adapter_type_name(adapter), adapter->has_tensors ? "" : "; no tensors were read");
    if (model->layer_count > 0) {
        SAY(&base, " on %s (%s)", model->name, model->type);
        SAY(&answer, " It adds %s%% to the multiplications of a token's linear layers.",
            units_number(100 * adapter_arithmetic_share(adapter, model)).text);
    }
    print_title(printer, "Adapter %s (%s%s)%s", adapter->name, adapter->format,
                totals.has_dora ? ", DoRA" : "", base.text);
    print_answer(printer, answer.text);
    print_table(printer, &(struct table){columns, COUNT_OF(columns), adapter->module_count + 1,
                                         .fill_row = fill_module, .context = &listing});
    if (adapter->other_bytes > 0)
        print_formatted(printer, "With its other tensors, it takes %s.",
                        units_bytes((double)size_add(totals.bytes, adapter->other_bytes)).text);
    if (*adapter->assumed)
        print_formatted(printer, "Assumed: %s.", adapter->assumed);
    if (*adapter->not_timed)
        print_formatted(printer, "Not timed: %s.", adapter->not_timed);
}

/* A model's own layer has rank 0, and leaves the adapter's columns empty. */
static void add_cells(const struct model *model, const struct adapter_module *module,
                      const char *role, struct record *record)
{
    const bool is_adapted = module->rank > 0;
    const bool is_unplaced =
        module->per_token == 0 && module->role != ROLE_VISION && module->layer == ADAPTER_NO_LAYER;
    const char *const type = base_type(model, module);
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
    record_text(record, "dtype", *type ? type : NULL);
}

static void export_row(const void *source, size_t row, struct record *record)
{
    const struct inspected *const inspected = source;
    const struct model *const model = inspected->model;
    if (inspected->adapter->module_count > 0) {
        const struct adapter_module *const module = &inspected->adapter->modules[row];
        add_cells(model, module, layer_role_names[module->role], record);
        return;
    }
    const struct model_layer *const layer = &model->layers[row];
    const struct adapter_module module = adapter_module_on(model, layer, layer->count);
    add_cells(model, &module, model_role_name(model, layer), record);
}

struct records inspect_records(const struct inspected *inspected)
{
    const size_t modules = inspected->adapter->module_count;
    return (struct records){modules > 0 ? modules : inspected->model->layer_count, export_row,
                            inspected};
}

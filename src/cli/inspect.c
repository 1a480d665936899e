#include <stdio.h>
#include <string.h>

#include "base/sizes.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/outputs.h"
#include "features/inspect/columns.h"
#include "report/print.h"

enum { MODULE, ROLE, IN, OUT, COUNT, PER_TOKEN, WEIGHTS, RANK, SCALE, PARAMETERS, BYTES };

/* What the columns that are never dropped take beside the name. */
enum { NUMBERS_WIDTH = 34, LEAST_NAME_WIDTH = 16 };

/* A model and an adapter each leave the other's columns empty. */
static const struct table_column columns[] = {
    [MODULE] = {"module", 0, .drop_order = 0, .is_text = true},
    [ROLE] = {"role", 0, .drop_order = 3, .is_text = true},
    [IN] = {"in", 0, .drop_order = 0},
    [OUT] = {"out", 0, .drop_order = 0},
    [COUNT] = {"count", 0, .drop_order = 0},
    [PER_TOKEN] = {"per token", 0, .drop_order = 2},
    [WEIGHTS] = {"weights", 0, .drop_order = 1},
    [RANK] = {"rank", 0, .drop_order = 0},
    [SCALE] = {"scale", 0, .drop_order = 0},
    [PARAMETERS] = {"params", 0, .drop_order = 2},
    [BYTES] = {"bytes", 0, .drop_order = 1},
};

/* A name too long for the terminal loses its middle, which tells the least. */
static void fill_name(const char *name, struct table_cell *row)
{
    const int free_width = width_of(stdout) - NUMBERS_WIDTH, length = (int)strlen(name);
    const int room = free_width > LEAST_NAME_WIDTH ? free_width : LEAST_NAME_WIDTH,
              start = room / 3;
    if (length <= room)
        row[MODULE] = cell_text(name);
    else
        row[MODULE] = cell_format("%.*s~%s", start, name, name + length - (room - start - 1));
}

static void fill_shared(const struct adapter_module *module, const char *role,
                        struct table_cell *row)
{
    fill_name(module->module, row);
    row[ROLE] = cell_text(role);
    row[IN] = cell_format("%zu", module->in);
    row[OUT] = cell_format("%zu", module->out);
    row[COUNT] = cell_format("%zu", module->count);
}

static void fill_layer(const void *source, size_t index, struct table_cell *row)
{
    const struct model *const model = source;
    if (index == model->layer_count) {
        row[MODULE] = cell_text("total");
        row[COUNT] = cell_format("%zu", model_modules(model));
        row[WEIGHTS] = cell_text(units_count(model_weights(model)).text);
        return;
    }
    const struct model_layer *const layer = &model->layers[index];
    const struct adapter_module all = adapter_module_on(model, layer, layer->count);
    fill_shared(&all, model_role_name(model, layer), row);
    row[PER_TOKEN] = cell_format("%zu", layer->per_token);
    row[WEIGHTS] = cell_text(units_count(model_layer_weights(layer)).text);
}

static void fill_module(const void *source, size_t index, struct table_cell *row)
{
    const struct adapter *const adapter = source;
    if (index == adapter->module_count) {
        const struct adapter_totals totals = adapter_totals(adapter);
        row[MODULE] = cell_text("total");
        row[COUNT] = cell_format("%zu", totals.modules);
        row[PARAMETERS] = cell_text(units_count((double)totals.parameters).text);
        row[BYTES] = cell_text(units_bytes((double)totals.bytes).text);
        return;
    }
    const struct adapter_module *const module = &adapter->modules[index];
    fill_shared(module, layer_role_names[module->role], row);
    row[RANK] = cell_format("%zu", module->rank);
    row[SCALE] = cell_format("%.4g%s", module->scale, module->is_scale_assumed ? "?" : "");
    row[PARAMETERS] = cell_text(units_count((double)adapter_module_parameters(module)).text);
    row[BYTES] = cell_text(units_bytes((double)module->bytes).text);
}

static void print_model(const struct model *model)
{
    const struct table table = {columns, COUNT_OF(columns), model->layer_count + 1,
                                .fill_row = fill_layer, .context = model};
    printf("Model %s (%s): its linear layers\n", model->name, model->type);
    print_table(stdout, &table);
    printf("\n  A token is multiplied by %s weights.\n",
           units_count(model_weights_per_token(model)).text);
}

static void print_note(FILE *stream, const char *heading, const char *note)
{
    if (note[0] && stream == stdout)
        print_formatted(stream, "%s: %s.", heading, note);
    else if (note[0])
        fprintf(stream, "loraprof: %s: %s.\n", heading, note);
}

static void print_notes(FILE *stream, const struct adapter *adapter)
{
    print_note(stream, "Assumed", adapter->assumed);
    print_note(stream, "Not timed", adapter->not_timed);
}

static void print_adapter(const struct adapter *adapter, const struct model *model)
{
    const struct table table = {columns, COUNT_OF(columns), adapter->module_count + 1,
                                .fill_row = fill_module, .context = adapter};
    const struct adapter_totals totals = adapter_totals(adapter);
    printf("Adapter %s (%s%s)", adapter->name, adapter->format, totals.has_dora ? ", DoRA" : "");
    if (model->layer_count > 0)
        printf(" on %s (%s)", model->name, model->type);
    putchar('\n');
    print_table(stdout, &table);
    printf("\n  %zu parameters in %zu bytes as %s%s.\n", totals.parameters, totals.bytes,
           adapter_type_name(adapter), adapter->has_tensors ? "" : "; no tensors were read");
    if (adapter->other_bytes > 0)
        printf("  With its other tensors, it takes %s.\n",
               units_bytes((double)size_add(totals.bytes, adapter->other_bytes)).text);
    if (model->layer_count > 0)
        printf("  It adds %s%% to the multiplications of a token's linear layers.\n",
               units_number(100 * adapter_arithmetic_share(adapter, model)).text);
    print_notes(stdout, adapter);
}

static bool check_words(const struct options *options, struct error *error)
{
    const struct model_words *const words = &options->model_words;
    if (!words->model && !words->adapter)
        return FAIL(
            error,
            "inspect needs --model PRESET|PATH or --adapter PATH; `loraprof list` has the presets");
    if (options->adapter.module_count == 0 &&
        (words->rank > 0 || words->alpha > 0 || words->rslora))
        return FAIL(error, "--rank, --alpha and --rslora describe an adapter: add --targets, as "
                           "q_proj,v_proj or all-linear");
    return words->rank == 0 || options->plan.axes[AXIS_RANK].count == 1 ||
           FAIL(error, "inspect describes one adapter: give --rank one value");
}

enum status command_inspect(const struct options *options)
{
    const struct adapter *const adapter = &options->adapter;
    const bool has_adapter = adapter->module_count > 0;
    struct error error;
    if (!check_words(options, &error))
        return report(STATUS_USAGE, &error);
    const enum status status = outputs_save(options, layer_rows_columns,
                                            has_adapter ? layer_rows_of_adapter(adapter)
                                                        : layer_rows_of_model(&options->model));
    if (status != STATUS_DONE)
        return status;
    if (outputs_take_standard(options))
        print_notes(stderr, adapter);
    else if (has_adapter)
        print_adapter(adapter, &options->model);
    else
        print_model(&options->model);
    return STATUS_DONE;
}

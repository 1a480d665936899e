#include "support/expected.h"

#include "base/text.h"
#include "support/check.h"
#include "support/files.h"
#include "support/sources.h"

const char *const known_models[][2] = {
    {"bert-base-uncased", NULL},      {"falcon-7b-legacy", NULL},
    {"flan-t5-base", NULL},           {"gemma2-2b", "Gemma-2-2B"},
    {"gemma3-4b", "Gemma-3-4B"},      {"gpt2", "GPT2"},
    {"llama-3-8b", "Llama-3-8B"},     {"llama-3.2-3b", "Llama-3.2-3B"},
    {"mixtral-8x7b", "Mixtral-8x7B"}, {"phi3-mini-128k", "Phi-3-mini"},
    {"qwen2.5-0.5b", "Qwen2.5-0.5B"}, {"qwen3-0.6b", "Qwen3-0.6B"},
};

/* How many modules have the shape, rank and scale, which are written as in the table. */
static size_t count_alike(const struct adapter *adapter, const char *kind)
{
    size_t count = 0;
    for (size_t i = 0; i < adapter->module_count; i++) {
        const struct adapter_module *const module = &adapter->modules[i];
        char own[96];
        text_format(own, sizeof own, "%zu\t%zu\t%zu\t%g", module->in, module->out, module->rank,
                    module->scale);
        count += strcmp(own, kind) == 0 ? module->count : 0;
    }
    return count;
}

void assert_peft_agrees(const char *root, const char *start, const char *scratch)
{
    char *const table = file_read(MODEL_DATA "/expected_adapters.tsv"), *rest = table;
    size_t left = 0, rows = 0;
    for (char *line; (line = strtok_r(rest, "\n", &rest));) {
        const char *const model = strsep(&line, "\t"), *const name = strsep(&line, "\t");
        if (!text_starts_with(name, start) || (scratch && model[0] == '-'))
            continue;
        struct path adapter_path = path_join(root, name);
        if (scratch) {
            char *const config =
                file_read(path_join(adapter_path.text, "adapter_config.json").text);
            adapter_path = source_write(scratch, "adapter_config.json", config, strlen(config));
            free(config);
        }
        const struct adapter *const adapter =
            &source_load(WORDS(model[0] == '-' ? NULL : path_join(root, model).text,
                               .adapter = adapter_path.text))
                 ->adapter;
        char *const last = strrchr(line, '\t');
        *last = '\0';
        const size_t count = strtoul(last + 1, NULL, 10);
        assert_int_equal(count_alike(adapter, line), count);
        left = (left ? left : adapter_totals(adapter).modules) - count;
        rows++;
    }
    assert_true(left == 0 && rows > 10);
    free(table);
}

/* The rows of the table for one file, each after a line break. */
static struct path rows_of(const char *file, const struct model *model)
{
    struct path rows = {""};
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        text_append(rows.text, sizeof rows.text, "\n%s\t%s\t%zu\t%zu\t%zu\t%s", file, layer->module,
                    layer->in, layer->out, layer->count, model_role_name(model, layer));
    }
    return rows;
}

void assert_rows(const char *table, const char *name, const struct model *model)
{
    char file[64];
    text_format(file, sizeof file, "configs/%s.json", name);
    const struct path rows = rows_of(file, model);
    assert_contains(table, rows.text);
    const char *const start = strstr(table, rows.text);
    assert_ptr_equal(start + 1, strstr(table, file));
    assert_true(start[strlen(rows.text)] == '\n' && !strstr(start + strlen(rows.text), file));
}

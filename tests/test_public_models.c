/* Published configs and adapters. They are not in the repository, so this may be skipped. */
#include <stdio.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "support/check.h"
#include "support/expected.h"
#include "support/files.h"
#include "support/sources.h"

#define PUBLIC_MODELS SOURCE_DIR "/../shared/data/models"

TEST(public_configs_give_the_expected_layers)
{
    char *const table = file_read(MODEL_DATA "/expected_layers.tsv");
    for (size_t i = 0; i < COUNT_OF(known_models); i++) {
        struct path path;
        text_format(path.text, sizeof path.text, PUBLIC_MODELS "/configs/%s.json",
                    known_models[i][0]);
        const struct model model = source_load(WORDS(.model = path.text))->model;
        assert_rows(table, known_models[i][0], &model);
        if (!known_models[i][1])
            continue;
        const struct model *const preset = &source_load(WORDS(.model = known_models[i][1]))->model;
        assert_memory_equal(model.sizes, preset->sizes, sizeof model.sizes);
        assert_near(model.rms_norm_eps, preset->rms_norm_eps, 0);
        assert_near(model.rope_theta, preset->rope_theta, 0);
    }
    free(table);
}

static size_t count_in_blocks(const struct model *model, size_t in, size_t out)
{
    size_t count = 0;
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        if (layer->role == ROLE_BLOCK && (!in || (layer->in == in && layer->out == out)))
            count += layer->count;
    }
    return count;
}

TEST(newer_configs_give_the_expected_shapes)
{
    char *const table = file_read(PUBLIC_MODELS "/expected_newer.tsv");
    char *rest = strchr(table, '\n');
    size_t left = 0, rows = 0;
    for (char *line; (line = strtok_r(rest, "\n", &rest)); rows++) {
        const struct path path = path_join(PUBLIC_MODELS, strsep(&line, "\t"));
        const struct model *const model = &source_load(WORDS(.model = path.text))->model;
        const size_t in = strtoul(line, &line, 10), out = strtoul(line, &line, 10),
                     count = strtoul(line, NULL, 10);
        assert_int_equal(count_in_blocks(model, in, out), count);
        left = (left ? left : count_in_blocks(model, 0, 0)) - count;
    }
    assert_true(left == 0 && rows > 40);
    free(table);
}

/* The table leaves these out. Each count is of the linear layers that transformers 5.17 builds. */
TEST(newer_mixtures_have_transformers_weights)
{
    static const struct {
        const char *name;
        double weights;
    } mixtures[] = {{"deepseek-v2-lite", 15496642560},
                    {"gemma4-26b-a4b", 25781512192},
                    {"gpt-oss-20b", 20328652800},
                    {"llama4-scout", 107605369344},
                    {"qwen3.5-35b-a3b", 21891219456}};
    for (size_t i = 0; i < COUNT_OF(mixtures); i++) {
        struct path path;
        text_format(path.text, sizeof path.text, PUBLIC_MODELS "/newer/%s.json", mixtures[i].name);
        const struct model *const model = &source_load(WORDS(.model = path.text))->model;
        assert_near(model_weights(model), mixtures[i].weights, 0);
    }
}

TEST(public_adapters_give_peft_s_answers)
{
    assert_peft_agrees(PUBLIC_MODELS, "adapters/", NULL);
    source_assert_groups(
        WORDS("Qwen2.5-0.5B", .adapter = PUBLIC_MODELS "/weights/mlx-qwen2.5-0.5b-r8.safetensors"),
        "4 q_proj 896x896 r8 s20?, 4 v_proj 896x128 r8 s20?");
    const struct source *const source =
        source_load(WORDS(.adapter = PUBLIC_MODELS "/weights/diffusers-sd15-r4.safetensors"));
    assert_int_equal(adapter_totals(&source->adapter).modules, 128);
}

int main(void)
{
    if (access(PUBLIC_MODELS, R_OK) != 0) {
        puts("Skipped: there is no " PUBLIC_MODELS);
        return EXIT_SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(public_configs_give_the_expected_layers),
        cmocka_unit_test(newer_configs_give_the_expected_shapes),
        cmocka_unit_test(newer_mixtures_have_transformers_weights),
        cmocka_unit_test(public_adapters_give_peft_s_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

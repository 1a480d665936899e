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
        cmocka_unit_test(public_adapters_give_peft_s_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The counts are those of files that llama-quantize made from models of these sizes. */
#include "base/text.h"
#include "decoder/spec.h"
#include "model/module_name.h"
#include "support/check.h"
#include "support/files.h"
#include "support/sources.h"

static const char *types_of(const struct model *model, size_t choice)
{
    static char text[1024];
    *text = '\0';
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        const struct type_shares shares = layer_type_shares(choice, model, layer);
        text_append(text, sizeof text, "%s%s", i ? ", " : "", module_name_last_word(layer->module));
        for (size_t j = 0; j < shares.count; j++)
            text_append(text, sizeof text, " %zu %s", shares.of[j].modules,
                        layer_type_name(shares.of[j].type));
    }
    return text;
}

static const struct model *model_with(const char *type, int blocks, int intermediate)
{
    char config[400];
    const struct path folder = scratch_create();
    text_format(
        config, sizeof config,
        "{\"model_type\": \"%s\", \"hidden_size\": 256, \"intermediate_size\": %d, "
        "\"num_hidden_layers\": %d, \"num_attention_heads\": 4, \"num_key_value_heads\": 2, "
        "\"vocab_size\": 1536, \"num_local_experts\": 8, \"num_experts_per_tok\": 2}",
        type, intermediate, blocks);
    file_write(folder.text, "config.json", config);
    const struct model *const model = &source_load(WORDS(.model = folder.text))->model;
    scratch_remove(&folder);
    return model;
}

TEST(a_narrow_model_falls_back_from_the_k_types)
{
    const struct model *const qwen = &source_load(WORDS(.model = "Qwen2.5-0.5B"))->model;
    assert_string_equal(
        types_of(qwen, MIX_Q4_K_M),
        "q_proj 24 q5_0, k_proj 24 q5_0, v_proj 12 q8_0 12 q5_0, o_proj 24 q5_0, "
        "gate_proj 24 q5_0, up_proj 24 q5_0, down_proj 12 q6_k 12 q4_k, lm_head 1 q8_0");
    assert_contains(types_of(qwen, MIX_Q5_K_M), "up_proj 24 q5_1, down_proj 12 q6_k 12 q5_k,");
    assert_contains(types_of(qwen, DTYPE_Q4_K), "up_proj 24 q5_0, down_proj 24 q4_k,");
    assert_contains(types_of(qwen, DTYPE_NF4), "down_proj 24 nf4, lm_head 1 bf16");
}

TEST(some_blocks_and_some_models_get_more_bits)
{
    assert_string_equal(
        types_of(model_with("llama", 22, 288), MIX_Q4_K_M),
        "q_proj 22 q4_k, k_proj 22 q4_k, v_proj 10 q6_k 12 q4_k, o_proj 22 q4_k, "
        "gate_proj 22 q4_k, up_proj 22 q4_k, down_proj 10 q8_0 12 q5_0, lm_head 1 q6_k");
    assert_contains(types_of(model_with("llama", 80, 512), MIX_Q4_K_M), "v_proj 40 q6_k 40 q5_k,");
    const char *const experts = types_of(model_with("mixtral", 10, 256), MIX_Q4_K_M);
    assert_contains(experts, "q_proj 10 q4_k, k_proj 10 q8_0, v_proj 10 q8_0, o_proj 10 q5_k,");
    assert_contains(experts, "gate 10 f32");
    assert_contains(experts, " 40 q6_k 40 q4_k");
}

TEST(the_decoder_has_each_blocks_own_type)
{
    const struct model *const qwen = &source_load(WORDS(.model = "Qwen2.5-0.5B"))->model;
    struct decoder_spec spec;
    struct error error;
    char wide[25] = "";
    require(decoder_spec_set_model(&spec, qwen, &error));
    decoder_spec_set_types(&spec, MIX_Q4_K_M, qwen);
    for (size_t block = 0; block < spec.blocks; block++)
        wide[block] = spec.dtypes[PROJECT_DOWN][block] == DTYPE_Q6_K ? '6' : '4';
    assert_string_equal(wide, "666446446446446446446666");
    assert_int_equal(spec.dtypes[PROJECT_HEAD][0], DTYPE_Q8_0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_narrow_model_falls_back_from_the_k_types),
        cmocka_unit_test(some_blocks_and_some_models_get_more_bits),
        cmocka_unit_test(the_decoder_has_each_blocks_own_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

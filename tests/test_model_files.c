/* From a user's word to a model's files: folders, shards, GGUF and the Hugging Face cache. */
#include <stdio.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "decoder/spec.h"
#include "support/sources.h"
#include "support/tree.h"

/* Written by gguf-py: a Llama of 2 blocks, 32 wide, in five types. */
#define MIXED_GGUF MODEL_DATA "/written/mixed-types.gguf"

#define FIRST "model-00001-of-00002.safetensors"
#define SECOND "model-00002-of-00002.safetensors"
#define INDEX "model.safetensors.index.json"
#define LFS_POINTER "version https://git-lfs.github.com/spec/v1\n"

struct gguf {
    size_t size;
    uint8_t data[32768];
};

static void put(struct gguf *gguf, uint64_t number, size_t size)
{
    memcpy(gguf->data + gguf->size, &number, size);
    gguf->size += size;
}

static void put_text(struct gguf *gguf, const char *text)
{
    put(gguf, strlen(text), 8);
    for (; *text; text++)
        put(gguf, (uint8_t)*text, 1);
}

/* The words are KEY=VALUE, and then NAME:TYPE:SIZES with the innermost size first. */
static struct path write_gguf(const struct tree *tree, const char *name, const char *list)
{
    static struct gguf gguf;
    char words[1024], *rest = words;
    uint64_t counts[2] = {0};
    gguf = (struct gguf){4, "GGUF"};
    put(&gguf, 3, 4), put(&gguf, 0, 8), put(&gguf, 0, 8);
    text_copy(words, sizeof words, list);
    for (char *word; (word = strtok_r(rest, " ", &rest));) {
        const bool is_key = strchr(word, '=');
        counts[is_key]++;
        put_text(&gguf, strsep(&word, "=:"));
        if (is_key && *word > '9') {
            put(&gguf, 8, 4), put_text(&gguf, word);
        } else if (is_key) {
            put(&gguf, 4, 4), put(&gguf, strtoul(word, NULL, 10), 4);
        } else {
            const size_t type = strtoul(word, &word, 10);
            put(&gguf, strchr(word, ',') == strrchr(word, ',') ? 2 : 3, 4);
            while (*word)
                put(&gguf, strtoul(word + 1, &word, 10), 8);
            put(&gguf, type, 4), put(&gguf, 0, 8);
        }
    }
    memcpy(gguf.data + 8, counts, sizeof counts);
    return source_write(tree->root.text, name, gguf.data, sizeof gguf.data);
}

static size_t modules_at(const struct tree *tree, const char *name)
{
    return model_modules(
        &source_load(WORDS(.model = path_join(tree->root.text, name).text))->model);
}

static void assert_refused(const struct tree *tree, const char *name, const char *file,
                           const char *cause)
{
    source_assert_refused(WORDS(.model = path_join(tree->root.text, name).text), file, cause);
}

TREE_TEST(a_llama_gguf_gives_its_name_sizes_and_types)
{
    const struct path blob = path_join(tree->root.text, "sha256-0f");
    assert_int_equal(symlink(MIXED_GGUF, blob.text), 0);
    const struct model *const model = &source_load(WORDS(.model = blob.text))->model;
    struct decoder_spec spec;
    assert_string_equal(model->name, "Tiny Mixed");
    assert_true(decoder_spec_set_model(&spec, model, &tree->error));
    assert_true(spec.hidden == 32 && spec.intermediate == 64 && spec.blocks == 2 &&
                spec.vocabulary == 40);
    assert_true(spec.heads == 4 && spec.kv_heads == 2 && spec.head_dim == 8 &&
                spec.rope_theta == 5e5);
    assert_near(spec.rms_norm_eps, 1e-5, 1e-12);
    assert_true(model->is_tied && model->layer_count == 10 && model_modules(model) == 15);
    assert_string_equal(model_type_name(model), "q5_0");
    /* Blocks of q5_0, q4_0, q8_0 and q4_1, and the head in f16. */
    assert_near(model_bytes_per_token(model), 448 * 22 + 48 * 18 + 16 * 34 + 64 * 20 + 1280 * 2, 0);

    const struct path adapter =
        source_write_tensors(tree->root.text, "a.safetensors",
                             "layers.1.self_attn.v_proj.lora_A.weight 2,32 "
                             "layers.1.self_attn.v_proj.lora_B.weight 16,2");
    const struct source *const source =
        source_load(WORDS(.model = blob.text, .adapter = adapter.text));
    assert_string_equal(source->model.layers[source->adapter.modules[0].layer].type_name, "q8_0");
}

TREE_TEST(any_other_gguf_keeps_its_names_and_takes_peft_s)
{
    const struct path path =
        write_gguf(tree, "Some-Q4.gguf",
                   "general.architecture=new new.expert_used_count=3 token_embd.weight:1:32,50 "
                   "blk.0.attn_q.weight:12:256,16 blk.0.ssm_conv1d.weight:0:4,32 "
                   "blk.0.attn_k_b.weight:1:4,8,2 blk.0.ffn_up_exps.weight:39:32,6,5");
    const struct model *const model = &source_load(WORDS(.model = path.text))->model;
    assert_string_equal(model->name, "Some-Q4");
    assert_string_equal(model->layers[1].module, "blk.N.ffn_up_exps");
    assert_true(model->layers[1].count == 5 && model->layers[1].per_token == 3);
    assert_true(model->layer_count == 4 && model->layers[2].out == 16 &&
                model->layers[3].gives_logits);
    source_assert_groups(WORDS(.model = path.text, .targets = "q_proj"), "1 attn_q 256x16 r16 s2");
    source_assert_groups(WORDS(.model = path.text, .targets = "attn_q"), "1 attn_q 256x16 r16 s2");
    const struct path adapter =
        source_write_tensors(tree->root.text, "a.safetensors",
                             "model.layers.0.attn.q_proj.lora_A.weight 2,256 "
                             "model.layers.0.attn.q_proj.lora_B.weight 16,2");
    source_assert_groups(WORDS(.model = path.text, .adapter = adapter.text),
                         "1 attn_q 256x16 r2 s1?");
}

TREE_TEST(a_damaged_or_misplaced_gguf_is_named)
{
    static const char *const cases[][2] = {
        {"blk.0.attn_q.weight:99:32,32", "blk.0.attn_q.weight has the unknown type 99"},
        {"blk.0.attn_q.weight:4:32,32", "unknown type 4"},
        {"blk.0.attn_q.weight:12:32,32", "not whole blocks of q4_k"},
        {"blk.0.attn_q.weight:2:4294967296,4294967296", "overflows"},
        {"blk.0.attn_q.weight:0:1024,1024", "truncated"},
        {"split.count=2 blk.0.attn_q.weight:0:2,2", "named as NAME-00001-of-00002.gguf"},
        {"general.type=adapter blk.0.attn_q.weight.lora_a:0:2,2", "give it as --adapter"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        source_assert_refused(WORDS(.model = write_gguf(tree, "a.gguf", cases[i][0]).text),
                              "a.gguf", cases[i][1]);
    source_assert_refused(WORDS(.adapter = MIXED_GGUF), MIXED_GGUF, "give it as --model");
}

TREE_TEST(a_split_gguf_is_read_from_any_of_its_shards)
{
    write_gguf(tree, "big-00002-of-00002.gguf", "blk.1.attn_q.weight:0:2,2");
    assert_refused(tree, "", "big-00001-of-00002.gguf", "this shard is missing");
    write_gguf(tree, "big-00001-of-00002.gguf",
               "split.count=2 split.tensors.count=2 blk.0.attn_q.weight:0:2,2");
    write_gguf(tree, "mmproj-f16.gguf", "v.blk.0.attn_q.weight:0:2,2");
    write_gguf(tree, "style.gguf", "general.type=adapter blk.0.attn_q.weight.lora_a:0:2,2");
    assert_int_equal(modules_at(tree, "big-00002-of-00002.gguf"), 2);
    assert_string_equal(source_load(WORDS(.model = tree->root.text))->model.name, "big");
    write_gguf(tree, "small.gguf", "blk.0.attn_q.weight:0:2,2");
    assert_refused(tree, "", tree->root.text, "holds 2 models: give one of them");
    write_gguf(tree, "big-00002-of-00002.gguf", "");
    assert_refused(tree, "big-00001-of-00002.gguf", "big-00001", "hold 1 tensors, not 2");
}

TREE_TEST(shards_are_read_together_and_each_fault_names_its_file)
{
    static const char *const ways[] = {"", FIRST, SECOND, INDEX, "config.json"};
    const char *const root = tree->root.text;
    tree_write(tree, "config.json",
               "{\"model_type\": \"new\", \"_name_or_path\": \"someone/Own\"}");
    tree_write(tree, INDEX,
               "{\"weight_map\": {\"m.h.0.q.weight\": \"" FIRST "\", \"m.h.1.q.weight\": \"" SECOND
               "\"}}");
    assert_refused(tree, "", INDEX, "every shard");
    source_write_tensors(root, FIRST, "m.h.0.q.weight 4,4");
    assert_refused(tree, "", SECOND, "this shard is missing");
    tree_write(tree, SECOND, LFS_POINTER);
    assert_refused(tree, "", SECOND, "Git LFS pointer");
    source_write_tensors(root, SECOND, "m.h.2.q.weight 4,4");
    assert_refused(tree, "", SECOND, "it lacks m.h.1.q.weight");
    source_write_header(root, SECOND, "{'t':{'dtype':'Q3','shape':[1],'data_offsets':[0,1]}}", NULL,
                        1);
    assert_refused(tree, "", SECOND, "unknown dtype 'Q3'");
    const struct path second = source_write_tensors(root, SECOND, "m.h.1.q.weight 64,4");
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        assert_int_equal(modules_at(tree, ways[i]), 2);
    assert_string_equal(source_load(WORDS(.model = root))->model.name, "Own");
    assert_int_equal(truncate(second.text, 500), 0);
    assert_refused(tree, "", SECOND, "truncated");
    tree_write(tree, INDEX, "{\"weight_map\": {\"a\": 1}}");
    assert_refused(tree, "", INDEX, "does not give each tensor's file");
}

TREE_TEST(every_refusal_of_a_folder_names_a_step_that_works)
{
    char *const config = file_read(TINY_LLAMA);
    tree_write(tree, "a/config.json", config);
    free(config);
    tree_write(tree, "a/pytorch_model.bin", "PK\3\4");
    tree_write(tree, "a/" INDEX, "{\"weight_map\": {\"t\": \"" FIRST "\"}}");
    assert_int_equal(modules_at(tree, "a"), 22);
    tree_write(tree, "a/model.safetensors", LFS_POINTER);
    assert_refused(tree, "a", "model.safetensors",
                   "git lfs pull`; or give the config.json beside it");
    assert_int_equal(modules_at(tree, "a/config.json"), 22);

    tree_write(tree, "b/config.json", "{\"model_type\": \"new\"}");
    assert_refused(tree, "b", "config.json", "give its weights, in safetensors or GGUF");
    tree_write(tree, "b/pytorch_model.bin", "PK\3\4");
    assert_refused(tree, "b", "pytorch_model.bin", "save the model as safetensors");

    source_write_tensors(tree->root.text, "c/unet/diffusion_pytorch_model.safetensors",
                         "b.0.q.weight 2,2");
    assert_refused(tree, "c", "/c", "give one, such as unet");
    assert_int_equal(modules_at(tree, "c/unet"), 1);
}

#define SNAPSHOT "hub/models--someone--Tiny/snapshots/aa/"

TREE_TEST(repositories_and_an_adapter_s_base_are_found_on_the_disk)
{
    const char *const root = tree->root.text;
    const struct path adapter = path_join(root, "hub/models--someone--style/snapshots/bb");
    unsetenv("HF_HUB_CACHE");
    unsetenv("HUGGINGFACE_HUB_CACHE");
    setenv("HF_HOME", root, 1);
    source_assert_refused(WORDS(.model = "someone/Tiny"), root, "`hf download someone/Tiny`");
    source_assert_refused(WORDS(.adapter = "someone/style"), root, "`hf download someone/style`");
    file_write(
        adapter.text, "adapter_config.json",
        "{\"r\": 2, \"target_modules\": [\"q\"], \"base_model_name_or_path\": \"someone/Tiny\"}");
    source_assert_refused(WORDS(.adapter = "someone/style"), "adapter_config.json", "add --model");

    source_write_tensors(root, SNAPSHOT "model.safetensors", "m.h.0.q.weight BF16:4,6");
    assert_string_equal(source_load(WORDS(.model = "someone/Tiny"))->model.name, "Tiny");
    source_assert_groups(WORDS(.adapter = "someone/style"), "1 q 6x4 r2 s4");
    source_write_tensors(
        adapter.text, "adapter_model.safetensors",
        "base_model.model.m.h.0.q.lora_A.weight 2,6 base_model.model.m.h.0.q.lora_B.weight 4,2");
    const struct source *source = source_load(WORDS(.adapter = "someone/style"));
    assert_string_equal(model_type_name(&source->model), "bf16");
    assert_contains(source->adapter.assumed, "the base model that its config names");

    /* The tensors need no model, so one that they do not fit is only a warning. */
    source_write_tensors(root, SNAPSHOT "model.safetensors", "m.h.0.q.weight BF16:4,7");
    source = source_load(WORDS(.adapter = "someone/style"));
    assert_int_equal(source->model.layer_count, 0);
    assert_contains(source->model.warning, "someone/Tiny, is not used: the adapter does not fit");

    tree_write(tree, "run/adapter_config.json",
               "{\"r\": 2, \"target_modules\": [\"q\"], \"base_model_name_or_path\": \"base\"}");
    source_write_tensors(root, "base/model.safetensors", "m.h.0.q.weight 3,5");
    source_assert_groups(WORDS(.adapter = path_join(root, "run").text), "1 q 5x3 r2 s4");
}

static size_t bytes_read_so_far(void)
{
    if (access("/proc/self/io", R_OK) != 0)
        skip();
    char *const text = file_read("/proc/self/io");
    const size_t bytes = strtoul(text + strlen("rchar:"), NULL, 10);
    free(text);
    return bytes;
}

/* The file is all one hole, and takes no room. */
TREE_TEST(only_the_header_of_a_huge_model_is_read)
{
    source_write_tensors(tree->root.text, "model.safetensors", "m.h.0.q.weight 32768,65536");
    const size_t before = bytes_read_so_far();
    assert_near(model_bytes_per_token(&source_load(WORDS(.model = tree->root.text))->model),
                8.0 * GIB, 0);
    assert_in_range(bytes_read_so_far() - before, 0, MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(a_llama_gguf_gives_its_name_sizes_and_types),
        tree_test(any_other_gguf_keeps_its_names_and_takes_peft_s),
        tree_test(a_damaged_or_misplaced_gguf_is_named),
        tree_test(a_split_gguf_is_read_from_any_of_its_shards),
        tree_test(shards_are_read_together_and_each_fault_names_its_file),
        tree_test(every_refusal_of_a_folder_names_a_step_that_works),
        tree_test(repositories_and_an_adapter_s_base_are_found_on_the_disk),
        tree_test(only_the_header_of_a_huge_model_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

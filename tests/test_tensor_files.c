#include <stdio.h>
#include <unistd.h>

#include "base/random.h"
#include "base/sizes.h"
#include "base/text.h"
#include "fuzz/trial.h"
#include "support/sources.h"
#include "support/tree.h"

#define ONE_TENSOR(type, shape, range)                                                             \
    "{'t':{'dtype':'" type "','shape':" shape ",'data_offsets':" range "}}"
#define BYTES(text) text, sizeof(text) - 1

struct bytes {
    size_t size;
    uint8_t data[40000];
};

static void load(const char *path, struct bytes *bytes)
{
    FILE *const file = fopen(path, "r");
    require(file);
    bytes->size = fread(bytes->data, 1, sizeof bytes->data, file);
    fclose(file);
}

static void assert_bytes_refused(const struct tree *tree, const char *name, const void *data,
                                 size_t size, const char *cause)
{
    source_assert_refused(WORDS(.adapter = source_write(tree->root.text, name, data, size).text),
                          name, cause);
}

TREE_TEST(damaged_safetensors_headers_are_named)
{
    static const char *const cases[][2] = {
        {ONE_TENSOR("F32", "[4]", "[8,24]"), "t has offsets outside the file"},
        {ONE_TENSOR("F32", "[4]", "[0,160]"), "end outside the file"},
        {ONE_TENSOR("F32", "[4]", "[0,8]"), "do not fit its shape"},
        {ONE_TENSOR("F32", "[0]", "[8,0]"), "do not fit its shape"},
        {ONE_TENSOR("F32", "[4294967296,4294967296]", "[0,0]"), "size of t overflows"},
        {ONE_TENSOR("F32", "[4]", "[18446744073709551608,8]"), "overflows"},
        {ONE_TENSOR("F32", "[-4]", "[0,16]"), "shape is -4"},
        {ONE_TENSOR("F32", "[NaN]", "[0,16]"), "shape is the text"},
        {ONE_TENSOR("F32", "[1,1,1,1,1,1,1,1,4]", "[0,16]"), "up to 8 numbers"},
        {ONE_TENSOR("F32", "[4]", "[0]"), "data_offsets must be a list of 2"},
        {ONE_TENSOR("Q4", "[4]", "[0,16]"), "unknown dtype 'Q4'"},
        {"{'a':{'dtype':'F32','shape':[4],'data_offsets':[0,16]},'b':{'dtype':'F32','shape':[4],'"
         "data_offsets':[0,16]}}",
         "overlap"},
        {"{'q.lora_a':{'dtype':'I8','shape':[1,1],'data_offsets':[0,1]},'q.lora_b':{'dtype':'I8','"
         "shape':[1,1],'data_offsets':[1,2]}}",
         "not F32, F16 or BF16"},
        {"{'t':", "its header is damaged"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct path path =
            source_write_header(tree->root.text, "a.safetensors", cases[i][0], NULL, 16);
        source_assert_refused(WORDS(.adapter = path.text), path.text, cases[i][1]);
    }
}

TREE_TEST(files_of_other_kinds_are_named)
{
    assert_bytes_refused(tree, "a.safetensors", BYTES("\xff\xff\xff\xff\xff\xff\xff\xff{}"),
                         "over the limit");
    assert_bytes_refused(tree, "a.safetensors", BYTES("<!DOCTYPE html><html>"), "web page");
    assert_bytes_refused(tree, "a.safetensors", BYTES("PK\3\4 archive/data.pkl"), "pickle");
    assert_bytes_refused(tree, "weights", BYTES("\x80\x02\x8a\x0al\xfc\x9c"),
                         "safetensors.torch.save_file");
    assert_bytes_refused(tree, "a.pt", BYTES("anything"), "never loaded");
    assert_bytes_refused(tree, "a.npz", BYTES("PK\3\4"), "NumPy archive");
    assert_bytes_refused(tree, "a.gguf", BYTES("version https://git-lfs"), "git lfs pull");
    assert_bytes_refused(tree, "a.gguf", BYTES("algg"), "does not start with GGUF");
    assert_bytes_refused(tree, "a.gguf", BYTES(""), "empty");
}

/* Lengths of 0x27b and 0x280 start as JSON and a pickle do. */
TREE_TEST(the_first_bytes_decide_the_format_before_the_name)
{
    for (int length = 0x27b; length <= 0x280; length++) {
        char header[1024];
        text_format(header, sizeof header, "%-*s", length,
                    "{'q.lora_a':{'dtype':'F16','shape':[1,1],'data_offsets':[0,2]},'q.lora_b':{'"
                    "dtype':'BF16','shape':[1,1],'data_offsets':[2,4]}}");
        source_assert_groups(
            WORDS(.adapter = source_write_header(tree->root.text, "a.bin", header, NULL, 4).text),
            "1 q 1x1 r1 s20?");
    }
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
TREE_TEST(only_the_header_of_a_huge_file_is_read)
{
    const struct path path =
        source_write_tensors(tree->root.text, "a.safetensors",
                             "q.lora_A.weight 1024,1048576 q.lora_B.weight 1048576,1024");
    const size_t before = bytes_read_so_far();
    assert_int_equal(adapter_totals(&source_load(WORDS(.adapter = path.text))->adapter).bytes,
                     8 * GIB);
    assert_in_range(bytes_read_so_far() - before, 0, MIB);
}

TREE_TEST(a_file_that_is_cut_anywhere_is_called_truncated)
{
    static const char *const names[] = {"all-linear-bf16.gguf",
                                        "all-linear-bf16-kohya.safetensors"};
    static struct bytes bytes;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        load(path_join(MODEL_DATA "/written", names[i]).text, &bytes);
        for (size_t size = bytes.size - 1; size >= 4; size = size * 7 / 8)
            assert_bytes_refused(tree, names[i], bytes.data, size, "truncated");
    }
}

/* Each case puts a number of some bytes at a distance from the end of a word in a sound file. */
TREE_TEST(damaged_gguf_headers_are_named)
{
    static const struct {
        const char *word;
        size_t distance, bytes;
        uint64_t number;
        const char *cause;
    } cases[] = {
        {"GGUF", 0, 4, 1, "version is 1"},
        {"GGUF", 4, 8, UINT64_MAX, "the limit is 262144"},
        {"GGUF", 12, 8, UINT64_MAX, "claims 18446744073709551615 values"},
        {"GGUF", 20, 8, UINT64_MAX, "truncated or damaged"},
        {"general.architecture", 0, 4, 13, "unknown type 13"},
        {"general.architecture", 0, 8, 9 | UINT64_C(9) << 32, "nested arrays"},
        {"general.type", 12, 1, 'x', "general.type is 'xdapter'"},
        {"adapter.type", 12, 1, 'x', "adapter.type is 'xora'"},
        {"adapter.lora.alpha", 0, 4, 4, "alpha has the value type 4"},
        {"adapter.lora.alpha", 4, 4, 0x7fc00000, "is nan"},
        {"lora_a", 0, 4, 5, "5 dimensions"},
        {"lora_a", 4, 8, UINT64_C(1) << 62, "overflows"},
        {"lora_a", 20, 4, 8, "--outtype f16"},
        {"lora_a", 24, 8, UINT64_MAX - 100, "outside the file"},
    };
    static struct bytes bytes;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        load(MODEL_DATA "/written/all-linear-bf16.gguf", &bytes);
        uint8_t *const word = memmem(bytes.data, bytes.size, cases[i].word, strlen(cases[i].word));
        require(word);
        memcpy(word + strlen(cases[i].word) + cases[i].distance, &cases[i].number, cases[i].bytes);
        assert_bytes_refused(tree, "a.gguf", bytes.data, bytes.size, cases[i].cause);
    }
}

static void put(struct bytes *bytes, uint64_t number, size_t size)
{
    memcpy(bytes->data + bytes->size, &number, size);
    bytes->size += size;
}

/* A string, and then the number of a type or of dimensions. */
static void put_key(struct bytes *bytes, const char *text, uint32_t number, size_t number_size)
{
    put(bytes, strlen(text), 8);
    for (; *text; text++)
        put(bytes, (uint8_t)*text, 1);
    put(bytes, number, number_size);
}

TREE_TEST(gguf_may_have_arrays_an_alignment_and_stacked_experts)
{
    static struct bytes bytes = {4, "GGUF"};
    put(&bytes, 2, 4), put(&bytes, 2, 8), put(&bytes, 4, 8);
    put_key(&bytes, "general.type", 8, 4), put_key(&bytes, "adapter", 0, 0);
    put_key(&bytes, "adapter.type", 8, 4), put_key(&bytes, "lora", 0, 0);
    put_key(&bytes, "general.tags", 9, 4), put(&bytes, 8, 4), put(&bytes, 2, 8);
    put_key(&bytes, "one", 0, 0), put_key(&bytes, "two", 0, 0);
    put_key(&bytes, "general.alignment", 4, 4), put(&bytes, 1024, 4);
    put_key(&bytes, "blk.3.ffn_up_exps.weight.lora_a", 3, 4);
    put(&bytes, 32, 8), put(&bytes, 2, 8), put(&bytes, 4, 8), put(&bytes, 0, 4), put(&bytes, 0, 8);
    put_key(&bytes, "blk.3.ffn_up_exps.weight.lora_b", 3, 4);
    put(&bytes, 2, 8), put(&bytes, 48, 8), put(&bytes, 4, 8), put(&bytes, 30, 4),
        put(&bytes, 1024, 8);

    const struct path path = source_write(tree->root.text, "a.gguf", bytes.data, 4096);
    const struct source *const source =
        source_load(WORDS(MODEL_DATA "/configs/mixtral.json", .adapter = path.text));
    assert_string_equal(source->groups, "4 w3 32x48 r2 s1");
    assert_near(source->adapter.modules[0].per_token, 2, 0);
    assert_int_equal(source->adapter.modules[0].b.offset, 2048);
}

/* Mostly in the first part, where the headers are. */
static void mutate(struct bytes *bytes, struct random *random)
{
    static const char likely[] = "\0\1\x7f\xff"
                                 "0199-e.,:[]{}\"\\*N";
    const size_t at = random_below(random, 1 + random_below(random, size_min(bytes->size, 3000)));
    const size_t from = random_below(random, bytes->size), kind = random_below(random, 16);
    if (kind == 0)
        bytes->size = at + 1;
    else if (kind < 3)
        memmove(bytes->data + at, bytes->data + from,
                size_min(8, bytes->size - size_max(at, from)));
    else if (kind < 8)
        bytes->data[at] ^= (uint8_t)(1 << random_below(random, 8));
    else
        bytes->data[at] = (uint8_t)likely[random_below(random, sizeof likely - 1)];
}

TREE_TEST(mutated_files_are_read_safely_or_refused)
{
    static const struct {
        const char *file;
        bool (*trial)(const char *folder, const uint8_t *data, size_t size);
    } seeds[] = {
        {"written/dora/adapter_model.safetensors", trial_safetensors},
        {"written/all-linear-bf16-kohya.safetensors", trial_safetensors},
        {"written/all-linear-bf16.gguf", trial_gguf},
        {"written/mixed-types.gguf", trial_gguf},
        {"../../fuzz/seeds/safetensors-model", trial_safetensors},
        {"../../fuzz/seeds/safetensors-packed", trial_safetensors},
        {"../../fuzz/seeds/folder-index", trial_folder},
        {"written/rank-pattern/adapter_config.json", trial_config},
        {"written/regex-lookahead/adapter_config.json", trial_config},
        {"configs/mlx_adapter.json", trial_config},
        {"configs/qwen3_moe.json", trial_config},
        {"../whole/token_ids.txt", trial_check_tokens},
        {"../whole/decoders/llama/config.json", trial_check_config},
        {"../whole/layouts/gpt_neox/merged.gguf", trial_check_weights},
    };
    enum { TRIALS = 300, CHECKS = 60 };
    static struct bytes sound, bytes;
    struct random random = {1};
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        const size_t trials = strstr(seeds[i].file, "whole/") ? CHECKS : TRIALS;
        size_t accepted = 0;
        load(path_join(MODEL_DATA, seeds[i].file).text, &sound);
        for (size_t trial = 0; trial < trials; trial++) {
            bytes = sound;
            for (size_t change = 0; change <= trial % 3; change++)
                mutate(&bytes, &random);
            accepted += seeds[i].trial(tree->root.text, bytes.data, bytes.size);
        }
        assert_in_range(accepted, 1, trials - 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(damaged_safetensors_headers_are_named),
        tree_test(files_of_other_kinds_are_named),
        tree_test(the_first_bytes_decide_the_format_before_the_name),
        tree_test(only_the_header_of_a_huge_file_is_read),
        tree_test(a_file_that_is_cut_anywhere_is_called_truncated),
        tree_test(damaged_gguf_headers_are_named),
        tree_test(gguf_may_have_arrays_an_alignment_and_stacked_experts),
        tree_test(mutated_files_are_read_safely_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

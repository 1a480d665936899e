#include "model/gguf_names.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

enum { MAX_ENDINGS = 10 };

/* In a block's usual order. The first row that has a name's ending counts. */
static const struct {
    const char *gguf, *endings[MAX_ENDINGS];
} names[] = {
    {"attn_qkv",
     {"qkv_proj", "query_key_value", "c_attn", "Wqkv", "wqkv", "W_pack", "qkv", "in_proj_qkv"}},
    {"attn_q", {"q_proj", "query", "q_lin", "wq", "q"}},
    {"attn_q_a", {"q_a_proj"}},
    {"attn_q_b", {"q_b_proj"}},
    {"attn_k", {"k_proj", "key", "k_lin", "wk", "k"}},
    {"attn_v", {"v_proj", "value", "v_lin", "wv", "v"}},
    {"attn_kv_a_mqa", {"kv_a_proj_with_mqa"}},
    {"attn_kv_b", {"kv_b_proj"}},
    {"ssm_in", {"in_proj"}},
    {"ssm_x", {"x_proj"}},
    {"ssm_dt", {"dt_proj"}},
    {"ssm_out", {"mixer.out_proj", "mamba.out_proj", "linear_attn.out_proj"}},
    {"attn_output",
     {"o_proj", "out_proj", "out_lin", "o", "attention.wo", "attention.output.dense",
      "self_attn.dense", "attention.dense", "self_attention.dense", "attn.c_proj"}},
    {"ffn_gate_inp", {"gate", "router", "shared_expert_gate"}},
    {"ffn_gate", {"gate_proj", "w1"}},
    {"ffn_up",
     {"up_proj", "gate_up_proj", "w3", "fc1", "c_fc", "dense_h_to_4h", "intermediate.dense", "lin1",
      "fc_in"}},
    {"ffn_down",
     {"down_proj", "w2", "fc2", "mlp.c_proj", "dense_4h_to_h", "output.dense", "lin2", "fc_out"}},
};

static size_t row_with_ending(const char *generic)
{
    for (size_t row = 0; row < COUNT_OF(names); row++)
        for (size_t i = 0; i < MAX_ENDINGS && names[row].endings[i]; i++)
            if (module_name_ends_with(generic, names[row].endings[i]))
                return row;
    return COUNT_OF(names);
}

static const char *suffix_of(const char *generic)
{
    if (strstr(generic, "shared_expert"))
        return "_shexp";
    return strstr(generic, "experts.") || strstr(generic, "switch_mlp.") ? "_exps" : "";
}

/* Empty for any other model's layer. */
static struct module_name name_in_t5(const char *generic)
{
    static const struct renaming parts[] = {
        {".SelfAttention.", "attn_"},         {".EncDecAttention.", "cross_attn_"},
        {".DenseReluDense.wi_0", "ffn_gate"}, {".DenseReluDense.wi_1", "ffn_up"},
        {".DenseReluDense.wi", "ffn_up"},     {".DenseReluDense.wo", "ffn_down"}};
    struct module_name name = {""};
    for (size_t i = 0; i < COUNT_OF(parts) && !*name.text; i++) {
        const char *const part = strstr(generic, parts[i].from);
        if (part)
            text_format(name.text, sizeof name.text, "%s.blk.N.%s%s",
                        strstr(generic, "decoder.") ? "dec" : "enc", parts[i].to,
                        part + strlen(parts[i].from));
    }
    return name;
}

struct module_name gguf_name_of(const char *generic)
{
    struct module_name name = name_in_t5(generic);
    const size_t row = row_with_ending(generic);
    if (*name.text)
        return name;
    if (module_name_ends_with(generic, "lm_head") || module_name_ends_with(generic, "embed_out") ||
        strcmp(generic, "output") == 0)
        text_copy(name.text, sizeof name.text, "output");
    else if (module_name_ends_with(generic, "pooler.dense"))
        text_copy(name.text, sizeof name.text, "cls");
    else if (row < COUNT_OF(names) && strstr(generic, ".N.") &&
             module_name_role(generic) != ROLE_VISION)
        text_format(name.text, sizeof name.text, "blk.N.%s%s", names[row].gguf, suffix_of(generic));
    return name;
}

bool gguf_name_is_dropped(const char *generic)
{
    return module_name_ends_with(generic, "kv_b_proj") ||
           module_name_ends_with(generic, "pooler.dense") ||
           strstr(generic, "linear_attn.in_proj_");
}

size_t gguf_name_order(const char *gguf_module)
{
    static const char *const suffixes[] = {"", "_exps", "_shexp"};
    const char *const dot = strrchr(gguf_module, '.');
    size_t order = 0;
    for (; dot && order < COUNT_OF(suffixes) * COUNT_OF(names); order++) {
        const char *const start = names[order % COUNT_OF(names)].gguf;
        if (text_starts_with(dot + 1, start) &&
            strcmp(dot + 1 + strlen(start), suffixes[order / COUNT_OF(names)]) == 0)
            return order;
    }
    return SIZE_MAX;
}

bool gguf_name_next_origin(struct module_place place, size_t *next, struct module_name *name)
{
    const size_t order = gguf_name_order(place.layer->gguf_module), index = (*next)++;
    if (place.layer->gives_logits && index == 0) {
        text_copy(name->text, sizeof name->text, "lm_head");
        return true;
    }
    const char *const ending = order < SIZE_MAX && index < MAX_ENDINGS
                                   ? names[order % COUNT_OF(names)].endings[index]
                                   : NULL;
    if (!ending)
        return false;
    const char *const parent = strstr(place.layer->gguf_module, "attn") ? "self_attn." : "mlp.";
    text_format(name->text, sizeof name->text, "model.layers.%zu.%s%s", place.block,
                strchr(ending, '.') ? "" : parent, ending);
    return true;
}

/*
 * A family is a file here that defines NAME_family: a list of architectures that ends with a zeroed
 * row. architecture.c names each family. Defaults are those of transformers' config classes.
 */
#ifndef MODEL_FAMILIES_FAMILY_H
#define MODEL_FAMILIES_FAMILY_H

#include "model/architecture.h"

/* A row inside a macro, where clang-format would take braces for a block. */
#define ROW(...)                                                                                   \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define RULES(...) ((const struct layer_rule[]){__VA_ARGS__, {0}})
#define IN_BLOCKS(start, list)                                                                     \
    .prefix = (start), .gguf_prefix = "blk.N.", .rules = (list), .blocks = BLOCKS
#define RENAMINGS(...) ((const struct renaming[]){__VA_ARGS__, {0}})

#define HEAD(name, width, those)                                                                   \
    "", "", RULES({(name), (width) == VOCABULARY ? "output" : (name), HIDDEN, (width)}),           \
        .role = ROLE_HEAD, .classes = (those)
#define LM_HEAD HEAD("lm_head", VOCABULARY, AS(LANGUAGE))
#define DECODER_HEADS(token_head)                                                                  \
    ROW(LM_HEAD), ROW(HEAD("score", LABELS, AS(SEQUENCE))),                                        \
        ROW(HEAD(token_head, LABELS, AS(TOKEN))), ROW(HEAD("qa_outputs", TWO, AS(QUESTION)))

#define USUAL_KEYS                                                                                 \
    [SIZE_HIDDEN] = {"hidden_size"}, [SIZE_INTERMEDIATE] = {"intermediate_size"},                  \
    [SIZE_BLOCKS] = {"num_hidden_layers"}, [SIZE_VOCABULARY] = {"vocab_size"},                     \
    [SIZE_HEADS] = {"num_attention_heads"}
#define LLAMA_KEYS                                                                                 \
    USUAL_KEYS, [SIZE_KV_HEADS] = {"num_key_value_heads"}, [SIZE_HEAD_DIM] = {"head_dim"}
#define EXPERT_KEYS(intermediate)                                                                  \
    [SIZE_EXPERTS] = {"num_local_experts", "num_experts"},                                         \
    [SIZE_EXPERTS_PER_TOKEN] = {"num_experts_per_tok"},                                            \
    [SIZE_EXPERT_INTERMEDIATE] = {intermediate}
#define EXPERTS(all, per_token, intermediate)                                                      \
    [SIZE_EXPERTS] = (all), [SIZE_EXPERTS_PER_TOKEN] = (per_token),                                \
    [SIZE_EXPERT_INTERMEDIATE] = (intermediate)
#define KV_HEADS(count, width) [SIZE_KV_HEADS] = (count), [SIZE_HEAD_DIM] = (width)
#define NESTED(hidden, intermediate, blocks, vocabulary, heads)                                    \
    .nested_defaults = {(hidden), (intermediate), (blocks), (vocabulary), (heads)}

#define Q_AND_V "q_proj,v_proj"
#define LLAMA_NAMES .base_prefix = "model.", .embedding = "embed_tokens"
#define OLD_QUESTION_PREFIX .other_base_prefix = "transformer.", .other_classes = AS(QUESTION)
#define MLX_EXPERTS(name) ROW("experts.E.", (name))

/* The rules that several families share. */
extern const struct layer_rule llama_attention[], llama_mlp[], expert_mlp[], shared_mlp[];

#define ROUTER(name) RULES({(name), "ffn_gate_inp", HIDDEN, SIZE(EXPERTS)})
#define IN_SPARSE_BLOCKS(start, list, its_role)                                                    \
    IN_BLOCKS(start, list), .role = (its_role), .without = BLOCK_DENSE
#define QWEN_MIXTURE_MLP(has_parameter_router)                                                     \
    ROW(IN_BLOCKS("layers.N.mlp.", llama_mlp), .with = BLOCK_DENSE),                               \
        ROW(IN_SPARSE_BLOCKS("layers.N.mlp.", ROUTER("gate"), ROLE_ROUTER),                        \
            .is_parameter = (has_parameter_router)),                                               \
        ROW(IN_SPARSE_BLOCKS("layers.N.mlp.experts.E.", expert_mlp, ROLE_EXPERT))
#define QWEN_SHARED_EXPERT                                                                         \
    ROW(IN_SPARSE_BLOCKS("layers.N.mlp.shared_expert.", shared_mlp, ROLE_BLOCK)),                  \
        ROW(IN_SPARSE_BLOCKS("layers.N.mlp.",                                                      \
                             RULES({"shared_expert_gate", "ffn_gate_inp_shexp", HIDDEN, ONE}),     \
                             ROLE_ROUTER))

#define IN_TOWER(start, list)                                                                      \
    .prefix = (start), .gguf_prefix = "v.blk.N.", .rules = (list), .blocks = SIZE(VISION_BLOCKS),  \
    .role = ROLE_VISION
#define BESIDE_TOWER(start, ...) (start), "", RULES(__VA_ARGS__), .role = ROLE_VISION
#define VISION SIZE(VISION_HIDDEN)
#define VISION_MLP SIZE(VISION_INTERMEDIATE)
#define TOWER_KEYS(depth)                                                                          \
    [SIZE_VISION_HIDDEN] = {"hidden_size"}, [SIZE_VISION_INTERMEDIATE] = {"intermediate_size"},    \
    [SIZE_VISION_BLOCKS] = {depth}
#define TOWER(hidden, intermediate, blocks)                                                        \
    [SIZE_VISION_HIDDEN] = (hidden), [SIZE_VISION_INTERMEDIATE] = (intermediate),                  \
    [SIZE_VISION_BLOCKS] = (blocks)
#define LAYOUT(...) ((const struct layer_group[]){__VA_ARGS__, {0}})
#define KEYS(...) (&(const struct size_keys){{__VA_ARGS__}})
#define HOLDS(type) .text_type = (type), .text_prefix = "language_model.", .base_prefix = "model."

/* Such a text model is also loaded alone, as AutoModelForCausalLM does. */
#define TEXT_ALONE ROW("model.language_model.", "model.")

#endif

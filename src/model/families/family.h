/*
 * A family is a file here that defines NAME_family: a list of architectures that ends with a zeroed
 * row. architecture.c names each family. Defaults are those of transformers' config classes.
 */
#ifndef MODEL_FAMILIES_FAMILY_H
#define MODEL_FAMILIES_FAMILY_H

#include "model/architecture.h"

#define RULES(...) ((const struct layer_rule[]){__VA_ARGS__, {0}})
#define IN_BLOCKS(start, list)                                                                     \
    .prefix = (start), .gguf_prefix = "blk.N.", .rules = (list), .blocks = BLOCKS
#define RENAMINGS(...) ((const struct renaming[]){__VA_ARGS__, {0}})

#define HEAD(name, width, those)                                                                   \
    "", "", RULES({(name), (width) == VOCABULARY ? "output" : (name), HIDDEN, (width)}),           \
        .role = ROLE_HEAD, .classes = (those)
#define LM_HEAD HEAD("lm_head", VOCABULARY, AS(LANGUAGE))
#define DECODER_HEADS(token_head)                                                                  \
    {LM_HEAD}, {HEAD("score", LABELS, AS(SEQUENCE))}, {HEAD(token_head, LABELS, AS(TOKEN))},       \
    {                                                                                              \
        HEAD("qa_outputs", TWO, AS(QUESTION))                                                      \
    }

#define USUAL_KEYS                                                                                 \
    [SIZE_HIDDEN] = {"hidden_size"}, [SIZE_INTERMEDIATE] = {"intermediate_size"},                  \
    [SIZE_BLOCKS] = {"num_hidden_layers"}, [SIZE_VOCABULARY] = {"vocab_size"},                     \
    [SIZE_HEADS] = {"num_attention_heads"}

#endif

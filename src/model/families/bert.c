/* BERT and RoBERTa. */
#include "model/families/family.h"

static const struct layer_rule bert_block[] = {
    {"attention.self.query", "attn_q", HIDDEN, HIDDEN},
    {"attention.self.key", "attn_k", HIDDEN, HIDDEN},
    {"attention.self.value", "attn_v", HIDDEN, HIDDEN},
    {"attention.output.dense", "attn_output", HIDDEN, HIDDEN},
    {"intermediate.dense", "ffn_up", HIDDEN, INTERMEDIATE},
    {"output.dense", "ffn_down", INTERMEDIATE, HIDDEN},
    {0},
};

static const struct layer_group bert_layout[] = {
    {IN_BLOCKS("encoder.layer.N.", bert_block)},
    {"", "", RULES({"pooler.dense", "cls", HIDDEN, HIDDEN}), .role = ROLE_POOLER},
    {0},
};

static const struct size_keys bert_keys = {{USUAL_KEYS}};

#define BERT bert_layout, &bert_keys, "query,value", .traits = MAY_CROSS_ATTEND

const struct architecture bert_family[] = {
    {"bert", BERT, .renamed = {"", "bert."}},
    {"roberta", BERT, .renamed = {"", "roberta."}},
    {0},
};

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

#define POOLER(those)                                                                              \
    "", "", RULES({"pooler.dense", "cls", HIDDEN, HIDDEN}), .role = ROLE_POOLER, .classes = (those)
#define ENCODER_HEADS                                                                              \
    {HEAD("classifier", LABELS, AS(TOKEN))}, {HEAD("classifier", ONE, AS(CHOICE))},                \
    {                                                                                              \
        HEAD("qa_outputs", LABELS, AS(QUESTION))                                                   \
    }

static const struct layer_group bert_layout[] = {
    {IN_BLOCKS("encoder.layer.N.", bert_block)},
    {POOLER(~(AS(LANGUAGE) | AS(TOKEN) | AS(QUESTION)))},
    {HEAD("cls.predictions.transform.dense", HIDDEN, AS(LANGUAGE) | AS(PRETRAINING))},
    {HEAD("cls.predictions.decoder", VOCABULARY, AS(LANGUAGE) | AS(PRETRAINING))},
    {HEAD("cls.seq_relationship", TWO, AS(NEXT_SENTENCE) | AS(PRETRAINING))},
    {HEAD("classifier", LABELS, AS(SEQUENCE))},
    ENCODER_HEADS,
    {0},
};

static const struct layer_group roberta_layout[] = {
    {IN_BLOCKS("encoder.layer.N.", bert_block)},
    {POOLER(AS(BARE) | AS(CHOICE))},
    {HEAD("lm_head.dense", HIDDEN, AS(LANGUAGE))},
    {HEAD("lm_head.decoder", VOCABULARY, AS(LANGUAGE))},
    {HEAD("classifier.dense", HIDDEN, AS(SEQUENCE))},
    {HEAD("classifier.out_proj", LABELS, AS(SEQUENCE))},
    ENCODER_HEADS,
    {0},
};

static const struct size_keys bert_keys = {{USUAL_KEYS}};

#define BERT                                                                                       \
    &bert_keys, "query,value", MAY_CROSS_ATTEND | TIED | BIASED | HEADLESS,                        \
        .embedding = "embeddings.word_embeddings"

const struct architecture bert_family[] = {
    {"bert", bert_layout, BERT, .base_prefix = "bert."},
    {"roberta", roberta_layout, BERT, .base_prefix = "roberta."},
    {0},
};

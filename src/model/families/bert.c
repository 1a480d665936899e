/* BERT, RoBERTa and DistilBERT. */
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
    ROW(HEAD("classifier", LABELS, AS(TOKEN))), ROW(HEAD("classifier", ONE, AS(CHOICE))),          \
        ROW(HEAD("qa_outputs", LABELS, AS(QUESTION)))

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

static const struct layer_rule distilbert_block[] = {
    {"attention.q_lin", "attn_q", HIDDEN, HIDDEN},
    {"attention.k_lin", "attn_k", HIDDEN, HIDDEN},
    {"attention.v_lin", "attn_v", HIDDEN, HIDDEN},
    {"attention.out_lin", "attn_output", HIDDEN, HIDDEN},
    {"ffn.lin1", "ffn_up", HIDDEN, INTERMEDIATE},
    {"ffn.lin2", "ffn_down", INTERMEDIATE, HIDDEN},
    {0},
};

static const struct layer_group distilbert_layout[] = {
    {IN_BLOCKS("transformer.layer.N.", distilbert_block)},
    {HEAD("vocab_transform", HIDDEN, AS(LANGUAGE))},
    {HEAD("vocab_projector", VOCABULARY, AS(LANGUAGE))},
    {HEAD("pre_classifier", HIDDEN, AS(SEQUENCE) | AS(CHOICE))},
    {HEAD("classifier", LABELS, AS(SEQUENCE))},
    ENCODER_HEADS,
    {0},
};

static const struct size_keys bert_keys = {{USUAL_KEYS}};

static const struct size_keys distilbert_keys = {{
    [SIZE_HIDDEN] = {"dim", "hidden_size"},
    [SIZE_INTERMEDIATE] = {"hidden_dim"},
    [SIZE_BLOCKS] = {"n_layers", "num_hidden_layers"},
    [SIZE_VOCABULARY] = {"vocab_size"},
    [SIZE_HEADS] = {"n_heads", "num_attention_heads"},
}};

#define EMBEDDING .embedding = "embeddings.word_embeddings"
#define BERT(prefix, vocabulary)                                                                   \
    &bert_keys, "query,value", MAY_CROSS_ATTEND | TIED | BIASED | HEADLESS, EMBEDDING,             \
        .base_prefix = (prefix), NESTED(768, 3072, 12, vocabulary, 12)

const struct architecture bert_family[] = {
    {"bert", bert_layout, BERT("bert.", 30522)},
    {"roberta", roberta_layout, BERT("roberta.", 50265)},
    {"xlm-roberta", roberta_layout, BERT("roberta.", 30522)},
    {"distilbert", distilbert_layout, &distilbert_keys, NULL, TIED | BIASED | HEADLESS, EMBEDDING,
     .base_prefix = "distilbert.", NESTED(768, 3072, 6, 30522, 12)},
    {0},
};

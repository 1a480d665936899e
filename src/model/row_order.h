/* How llama.cpp's converter reorders the rows of some attention layers, and of their adapters. */
#ifndef MODEL_ROW_ORDER_H
#define MODEL_ROW_ORDER_H

#include <stdbool.h>
#include <stddef.h>

/* Zeroed means transformers' own order. */
struct row_order {
    enum {
        ROWS_IN_ORDER,
        ROWS_INTERLEAVED, /* the two halves of each head alternate, as RoPE pairs them */
        ROWS_UNGROUPED,   /* all queries, keys, then values; transformers groups them by KV head */
    } kind;
    size_t head_dim, heads, kv_heads;
};

/*
 * For a layer of `out` rows in a GGUF of this architecture, which is "" for any other file. False
 * if its rows are reordered, and `heads` does not fit them.
 */
bool row_order_find(const char *architecture, const char *gguf_module, size_t out, size_t heads,
                    size_t head_dim, struct row_order *order);

/* Whether the layer's values are moved in a way that none of those kinds describes. */
bool row_order_is_unknown(const char *architecture, const char *gguf_module);

/* Where the file has the row that transformers numbers so. */
size_t row_order_stored(struct row_order order, size_t row);

#endif

#include "model/row_order.h"

#include <string.h>

#include "model/module_name.h"

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(name, *names) != 0)
        names++;
    return *names;
}

bool row_order_find(const char *architecture, const char *gguf_module, size_t out, size_t heads,
                    size_t head_dim, struct row_order *order)
{
    static const char *const interleaving[] = {
        "llama",    "llama-embed", "mistral3", "granite",  "granitemoe", "granitehybrid",
        "smollm3",  "arcee",       "arctic",   "baichuan", "chameleon",  "deci",
        "deepseek", "minicpm",     "olmo",     "xverse",   NULL};
    static const char *const ungrouping[] = {"gptneox", "bloom", "falcon", NULL};
    *order = (struct row_order){ROWS_IN_ORDER, head_dim, heads, 0};
    if (is_among(architecture, interleaving) && (module_name_ends_with(gguf_module, "attn_q") ||
                                                 module_name_ends_with(gguf_module, "attn_k")))
        order->kind = ROWS_INTERLEAVED;
    if (is_among(architecture, ungrouping) && module_name_ends_with(gguf_module, "attn_qkv"))
        order->kind = ROWS_UNGROUPED;
    if (order->kind == ROWS_IN_ORDER)
        return true;
    if (heads == 0 || head_dim == 0 || out % head_dim != 0)
        return false;
    if (order->kind == ROWS_INTERLEAVED)
        return head_dim % 2 == 0;
    const size_t all = out / head_dim;
    order->kv_heads = all > heads && (all - heads) % 2 == 0 ? (all - heads) / 2 : 0;
    return order->kv_heads > 0 && heads % order->kv_heads == 0;
}

bool row_order_is_unknown(const char *architecture, const char *gguf_module)
{
    /* These reorder the value heads of their linear attention, in rows and in columns. */
    static const char *const tiling[] = {"qwen35", "qwen35moe", NULL};
    return is_among(architecture, tiling) &&
           (strstr(gguf_module, ".ssm_") || strstr(gguf_module, ".attn_qkv") ||
            strstr(gguf_module, ".attn_gate"));
}

size_t row_order_stored(struct row_order order, size_t row)
{
    if (order.kind == ROWS_IN_ORDER)
        return row;
    const size_t head = row / order.head_dim, within = row % order.head_dim;
    const size_t half = order.head_dim / 2;
    if (order.kind == ROWS_INTERLEAVED)
        return head * order.head_dim + 2 * (within % half) + within / half;
    const size_t queries = order.heads / order.kv_heads;
    const size_t group = head / (queries + 2), place = head % (queries + 2);
    const size_t stored = place < queries
                              ? group * queries + place
                              : order.heads + (place - queries) * order.kv_heads + group;
    return stored * order.head_dim + within;
}

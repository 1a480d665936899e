#include "features/choose/serving_memory.h"

#include "model/footprint.h"

struct serving_memory serving_memory_of(const struct model *model, size_t choice, size_t sequences,
                                        size_t tokens)
{
    const struct weight_bytes weights = footprint_of_weights(choice, model);
    return (struct serving_memory){sequences, tokens, weights.quantised + weights.plain,
                                   (double)sequences * footprint_of_cache(model, tokens)};
}

double serving_memory_adapters(const struct serving_memory *memory, double limit,
                               double adapter_bytes)
{
    return fmax(0, floor((limit - memory->weight_bytes - memory->cache_bytes) / adapter_bytes));
}

struct remark serving_memory_say(const struct serving_memory *memory, double limit,
                                 double adapter_bytes)
{
    const double count = serving_memory_adapters(memory, limit, adapter_bytes);
    struct remark remark = {""};
    SAY(&remark, "To serve, the model takes an estimated %s",
        units_bytes(memory->weight_bytes).text);
    if (memory->cache_bytes > 0)
        SAY(&remark, ", and its 16-bit KV cache %s for %zu sequence%s of %zu token%s",
            units_bytes(memory->cache_bytes).text, memory->sequences, plural(memory->sequences),
            memory->tokens, plural(memory->tokens));
    if (count == 0)
        SAY(&remark, ". In %s, that leaves no room for an adapter of %s.", units_bytes(limit).text,
            units_bytes(adapter_bytes).text);
    else
        SAY(&remark,
            ". In %s, that leaves room for %.0f adapter%s of %s, less the runtime's own buffers.",
            units_bytes(limit).text, count, count == 1 ? "" : "s", units_bytes(adapter_bytes).text);
    return remark;
}

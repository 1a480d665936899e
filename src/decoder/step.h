/* One pass through the model: what the scheduler asks of the decoder. */
#ifndef DECODER_STEP_H
#define DECODER_STEP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One token of one request. Its earlier tokens are in the cache, or in this step. */
struct step_row {
    uint32_t token, adapter;
    size_t position;
    uint32_t first_page; /* of its request */
    size_t slot;         /* in the KV cache */
    bool wants_logits;
    uint32_t next_token; /* set by the decoder, where logits are wanted */
};

struct step {
    struct step_row *rows;
    size_t count;
    bool is_adapted;
};

#endif

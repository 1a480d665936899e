/* Conversion between f32 and bf16 on the host. */
#ifndef CUDA_BF16_H
#define CUDA_BF16_H

#include <math.h>
#include <stdint.h>
#include <string.h>

/* To the nearest, and ties to even, as the card rounds. */
static inline uint16_t bf16_round(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? 0x7fc0 : (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

static inline float bf16_widen(uint16_t rounded)
{
    const uint32_t bits = (uint32_t)rounded << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif

#include "model/read/block_types.h"

#include <string.h>

#include "base/sizes.h"

/* Loops of this fixed length are vectorised at -O2. */
enum { RUN = 16 };

#define INLINE static inline __attribute__((always_inline))

INLINE float float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

INLINE uint32_t u16_at(const unsigned char *bytes)
{
    uint16_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return bits;
}

INLINE float bf16_at(const unsigned char *bytes)
{
    return float_of(u16_at(bytes) << 16);
}

/* No step makes a subnormal float, which the thread might flush to zero. */
INLINE float f16_at(const unsigned char *bytes)
{
    const uint32_t bits = u16_at(bytes), magnitude = bits & 0x7fff;
    const uint32_t is_small = -(uint32_t)(magnitude < 0x400),
                   is_infinite = -(uint32_t)(magnitude >= 0x7c00);
    const float small = (float)(int32_t)magnitude * 0x1p-24f;
    uint32_t small_bits;
    memcpy(&small_bits, &small, sizeof small_bits);
    const uint32_t normal = ((magnitude << 13) + (112 << 23)) | (is_infinite & 0x7f800000);
    return float_of((small_bits & is_small) | (normal & ~is_small) | (bits & 0x8000) << 16);
}

static void decode_f32(const unsigned char *bytes, size_t count, float *values)
{
    memcpy(values, bytes, count * sizeof *values);
}

#define HALVES(name)                                                                               \
    static void decode_##name(const unsigned char *restrict bytes, size_t count,                   \
                              float *restrict values)                                              \
    {                                                                                              \
        size_t done = 0;                                                                           \
        for (; done + RUN <= count; done += RUN)                                                   \
            for (size_t i = 0; i < RUN; i++)                                                       \
                values[done + i] = name##_at(bytes + 2 * (done + i));                              \
        for (; done < count; done++)                                                               \
            values[done] = name##_at(bytes + 2 * done);                                            \
    }
HALVES(f16)
HALVES(bf16)

/* The same bits in each of RUN bytes. */
struct field {
    const unsigned char *bytes;
    unsigned shift, width;
};

#define NO_FIELD(bytes) ((struct field){bytes, 0, 0})

/* Each value is scale x level + offset, where the level's upper bits may lie elsewhere. */
INLINE void decode_run(struct field low, struct field high, float scale, float offset,
                       float *restrict values)
{
    unsigned char levels[RUN];
    for (size_t i = 0; i < RUN; i++)
        levels[i] =
            (unsigned char)((low.bytes[i] >> low.shift & ((1U << low.width) - 1)) |
                            (high.bytes[i] >> high.shift & ((1U << high.width) - 1)) << low.width);
    for (size_t i = 0; i < RUN; i++)
        values[i] = scale * (float)levels[i] + offset;
}

/* 32 values: the bytes' low halves, and then their high halves. `fifths` may be NULL. */
INLINE void decode_nibbles(const unsigned char *nibbles, const unsigned char *fifths, float scale,
                           float offset, float *values)
{
    unsigned char spread[2 * RUN];
    for (size_t i = 0; fifths && i < sizeof spread; i += 8) {
        /* Gives each of a byte's bits a byte of its own, whose top bit it becomes. */
        const uint64_t eight =
            (fifths[i / 8] * UINT64_C(0x0101010101010101) & UINT64_C(0x8040201008040201)) +
            UINT64_C(0x7f7f7f7f7f7f7f7f);
        memcpy(spread + i, &eight, sizeof eight);
    }
    for (size_t half = 0; half < 2; half++)
        decode_run((struct field){nibbles, 4 * (unsigned)half, 4},
                   fifths ? (struct field){spread + half * RUN, 7, 1} : NO_FIELD(nibbles), scale,
                   offset, values + half * RUN);
}

/* The layouts below are those of ggml's blocks. */

INLINE void block_q4_0(const unsigned char *block, float *values)
{
    decode_nibbles(block + 2, NULL, f16_at(block), -8 * f16_at(block), values);
}

INLINE void block_q4_1(const unsigned char *block, float *values)
{
    decode_nibbles(block + 4, NULL, f16_at(block), f16_at(block + 2), values);
}

INLINE void block_q5_0(const unsigned char *block, float *values)
{
    decode_nibbles(block + 6, block + 2, f16_at(block), -16 * f16_at(block), values);
}

INLINE void block_q5_1(const unsigned char *block, float *values)
{
    decode_nibbles(block + 8, block + 4, f16_at(block), f16_at(block + 2), values);
}

INLINE void block_q8_0(const unsigned char *restrict block, float *restrict values)
{
    const float scale = f16_at(block);
    for (size_t i = 0; i < 32; i++)
        values[i] = scale * (float)(signed char)block[2 + i];
}

/* Of a run in q2_k or q3_k. Each 32 bytes hold 128 values. */
INLINE struct field two_bits(const unsigned char *bytes, size_t run)
{
    return (struct field){bytes + run / 8 * 32 + run % 2 * RUN, (unsigned)(run % 8 / 2 * 2), 2};
}

/* Of a run in q3_k or q5_k. The 32 bytes hold all 256 values. */
INLINE struct field one_bit(const unsigned char *bytes, size_t run)
{
    return (struct field){bytes + run % 2 * RUN, (unsigned)(run / 2), 1};
}

INLINE void block_q2_k(const unsigned char *block, float *values)
{
    const float scale = f16_at(block + 80), least = f16_at(block + 82);
    for (size_t run = 0; run < 16; run++)
        decode_run(two_bits(block + 16, run), NO_FIELD(block), scale * (float)(block[run] & 15),
                   -least * (float)(block[run] >> 4), values + run * RUN);
}

INLINE void block_q3_k(const unsigned char *block, float *values)
{
    const unsigned char *const scales = block + 96;
    const float unit = f16_at(block + 108);
    for (size_t run = 0; run < 16; run++) {
        const int level =
            (scales[run % 8] >> run / 8 * 4 & 15) | (scales[8 + run % 4] >> run / 4 * 2 & 3) << 4;
        const float scale = unit * (float)(level - 32);
        decode_run(two_bits(block + 32, run), one_bit(block, run), scale, -4 * scale,
                   values + run * RUN);
    }
}

/* Twelve bytes hold eight scales and eight minima, of six bits each. `part` is 0 for the scales. */
INLINE float six_bits(const unsigned char *bytes, size_t group, size_t part)
{
    const unsigned char own = bytes[4 * part + group % 4];
    return (float)(group < 4 ? own & 63 : (bytes[group + 4] >> 4 * part & 15) | own >> 6 << 4);
}

INLINE void decode_k_nibbles(const unsigned char *block, bool has_fifths, float *values)
{
    const unsigned char *const nibbles = block + (has_fifths ? 48 : 16);
    const float scale = f16_at(block), least = f16_at(block + 2);
    for (size_t run = 0; run < 16; run++)
        decode_run(
            (struct field){nibbles + run / 4 * 32 + run % 2 * RUN, (unsigned)(run / 2 % 2 * 4), 4},
            has_fifths ? one_bit(block + 16, run) : NO_FIELD(block),
            scale * six_bits(block + 4, run / 2, 0), -least * six_bits(block + 4, run / 2, 1),
            values + run * RUN);
}

INLINE void block_q4_k(const unsigned char *block, float *values)
{
    decode_k_nibbles(block, false, values);
}

INLINE void block_q5_k(const unsigned char *block, float *values)
{
    decode_k_nibbles(block, true, values);
}

INLINE void block_q6_k(const unsigned char *block, float *values)
{
    const float unit = f16_at(block + 208);
    for (size_t run = 0; run < 16; run++) {
        const float scale = unit * (float)(signed char)block[192 + run];
        decode_run(
            (struct field){block + run / 8 * 64 + run % 4 * RUN, (unsigned)(run / 4 % 2 * 4), 4},
            two_bits(block + 128, run), scale, -32 * scale, values + run * RUN);
    }
}

INLINE void decode_non_linear(const unsigned char *nibbles, float scale, float *values)
{
    static const float levels[16] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                     1,    13,   25,  38,  53,  69,  89,  113};
    for (size_t i = 0; i < RUN; i++) {
        values[i] = scale * levels[nibbles[i] & 15];
        values[RUN + i] = scale * levels[nibbles[i] >> 4];
    }
}

INLINE void block_iq4_nl(const unsigned char *block, float *values)
{
    decode_non_linear(block + 2, f16_at(block), values);
}

INLINE void block_iq4_xs(const unsigned char *block, float *values)
{
    for (size_t group = 0; group < 8; group++) {
        const uint32_t level = (uint32_t)(block[4 + group / 2] >> group % 2 * 4 & 15) |
                               (u16_at(block + 2) >> 2 * group & 3) << 4;
        decode_non_linear(block + 8 + group * RUN, f16_at(block) * ((float)level - 32),
                          values + 32 * group);
    }
}

/* ggml's number, the name, a block's elements and bytes, and the rounding error. */
#define EACH_DECODED(X)                                                                            \
    X(2, q4_0, 32, 18, 0.092)                                                                      \
    X(3, q4_1, 32, 20, 0.082)                                                                      \
    X(6, q5_0, 32, 22, 0.046)                                                                      \
    X(7, q5_1, 32, 24, 0.04)                                                                       \
    X(8, q8_0, 32, 34, 0.006)                                                                      \
    X(10, q2_k, 256, 84, 0.3)                                                                      \
    X(11, q3_k, 256, 110, 0.16)                                                                    \
    X(12, q4_k, 256, 144, 0.075)                                                                   \
    X(13, q5_k, 256, 176, 0.038)                                                                   \
    X(14, q6_k, 256, 210, 0.019)                                                                   \
    X(20, iq4_nl, 32, 18, 0.08)                                                                    \
    X(23, iq4_xs, 256, 136, 0.08)

#define DECODER(number, name, elements, block_bytes, error)                                        \
    static void decode_##name(const unsigned char *restrict bytes, size_t blocks,                  \
                              float *restrict values)                                              \
    {                                                                                              \
        for (size_t i = 0; i < blocks; i++)                                                        \
            block_##name(bytes + i * (block_bytes), values + i * (elements));                      \
    }
EACH_DECODED(DECODER)

#define ROW(number, name, elements, block_bytes, error)                                            \
    [number] = {#name, elements, block_bytes, decode_##name, error, STORED_OTHER},
#define UNREAD(name, elements, block_bytes)                                                        \
    {                                                                                              \
        name, elements, block_bytes, .stored = STORED_OTHER                                        \
    }

enum { GGML_F32 = 0, GGML_F16 = 1, GGML_BF16 = 30 };

/* By ggml's number. The gaps are types that it has dropped. */
static const struct block_type types[] = {
    [GGML_F32] = {"f32", 1, 4, decode_f32, 0, STORED_F32},
    [GGML_F16] = {"f16", 1, 2, decode_f16, 0.0002, STORED_F16},
    [GGML_BF16] = {"bf16", 1, 2, decode_bf16, 0.0017, STORED_BF16},
    [9] = UNREAD("q8_1", 32, 36),
    [15] = UNREAD("q8_k", 256, 292),
    [16] = UNREAD("iq2_xxs", 256, 66),
    [17] = UNREAD("iq2_xs", 256, 74),
    [18] = UNREAD("iq3_xxs", 256, 98),
    [19] = UNREAD("iq1_s", 256, 50),
    [21] = UNREAD("iq3_s", 256, 110),
    [22] = UNREAD("iq2_s", 256, 82),
    [24] = UNREAD("i8", 1, 1),
    [25] = UNREAD("i16", 1, 2),
    [26] = {"i32", 1, 4, .stored = STORED_I32},
    [27] = {"i64", 1, 8, .stored = STORED_I64},
    [28] = {"f64", 1, 8, .stored = STORED_F64},
    [29] = UNREAD("iq1_m", 256, 56),
    [34] = UNREAD("tq1_0", 256, 54),
    [35] = UNREAD("tq2_0", 256, 66),
    [39] = UNREAD("mxfp4", 32, 17),
    [40] = UNREAD("nvfp4", 64, 36),
    [41] = UNREAD("q1_0", 128, 18),
    EACH_DECODED(ROW)};

const struct block_type *block_type_numbered(size_t ggml_number)
{
    return ggml_number < COUNT_OF(types) && types[ggml_number].name ? &types[ggml_number] : NULL;
}

const struct block_type *block_type_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].name && strcmp(types[i].name, name) == 0)
            return &types[i];
    return NULL;
}

size_t block_type_number(const struct block_type *type)
{
    return (size_t)(type - types);
}

const struct block_type *block_type_of_floats(enum stored_type type)
{
    return &types[type == STORED_F32 ? GGML_F32 : type == STORED_F16 ? GGML_F16 : GGML_BF16];
}

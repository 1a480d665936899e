/* Packing weights from a file's rows. Bits move, and no value changes. */
#include <string.h>

#include "kernels/block_layout.h"
#include "kernels/pack.h"

enum { LANE_BYTES = LINE_BYTES / PANEL };

static uint32_t word_at(const unsigned char *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The same bits of four neighbouring bytes. */
static uint32_t field_at(const unsigned char *bytes, size_t shift, unsigned width)
{
    return word_at(bytes) >> shift & EACH_BYTE * ((1u << width) - 1);
}

/* Levels k to k + 3 of a block as ggml lays it out. */
static uint32_t file_step(struct block_format format, const unsigned char *block, size_t k)
{
    if (format.bits == 6)
        return field_at(block + k / 128 * 64 + k % 64, k / 64 % 2 * 4, 4) |
               field_at(block + 128 + k / 128 * 32 + k % 32, k / 32 % 4 * 2, 2) << 4;
    block += format.has_min ? 4 : 2;
    if (format.bits == 8)
        return word_at(block + k);
    if (format.groups > 1) {
        const unsigned char *const fifths = block + 12;
        const unsigned char *const nibbles = fifths + (format.bits == 5 ? 32 : 0);
        return field_at(nibbles + k / 64 * 32 + k % 32, k / 32 % 2 * 4, 4) |
               (format.bits == 5 ? field_at(fifths + k % 32, k / 32, 1) << 4 : 0);
    }
    /* The product gives each of four bits a byte of its own. */
    const uint32_t fifths = (word_at(block) >> k & 15) * 0x00204081u & EACH_BYTE;
    return format.bits == 4 ? field_at(block + k % 16, k / 16 * 4, 4)
                            : field_at(block + 4 + k % 16, k / 16 * 4, 4) | fifths << 4;
}

static void put_steps(unsigned bits, const uint32_t *steps, unsigned count, char *lane)
{
    uint32_t words[GROUP_STEPS] = {0};
    for (unsigned i = 0; i < count * MOST_PIECES; i++) {
        const struct piece piece = step_piece(bits, i / MOST_PIECES, i % MOST_PIECES);
        words[piece.line] |= (steps[i / MOST_PIECES] & piece_mask(piece))
                             << (piece.from - piece.to);
    }
    for (size_t line = 0; line < count * bits / 8; line++)
        memcpy(lane + line * LINE_BYTES, &words[line], LANE_BYTES);
}

static void put_part_scales(struct block_format format, const unsigned char *block, char *lane)
{
    uint32_t steps[4];
    if (!format.has_min) {
        put_steps(8, memcpy(steps, block + 192, sizeof steps), 4, lane);
        return;
    }
    for (size_t are_mins = 0; are_mins < 2; are_mins++) {
        const unsigned char *const first = block + 4 + 4 * are_mins;
        steps[2 * are_mins] = field_at(first, 0, 6);
        steps[2 * are_mins + 1] = field_at(block + 12, 4 * are_mins, 4) | field_at(first, 6, 2)
                                                                              << 4;
    }
    put_steps(K_SCALE_BITS, steps, 4, lane);
}

static void put_levels(struct block_format format, const unsigned char *block, size_t lane,
                       char *packed)
{
    memcpy(packed + 2 * lane, block + (format.bits == 6 ? 208 : 0), 2);
    if (format.has_min)
        memcpy(packed + HALVES_BYTES + 2 * lane, block + 2, 2);
    packed += lane * LANE_BYTES;
    if (format.groups > 1)
        put_part_scales(format, block, packed + format_halves_bytes(format));
    for (size_t group = 0; group < format.groups; group++) {
        uint32_t steps[GROUP_STEPS];
        for (size_t step = 0; step < GROUP_STEPS; step++)
            steps[step] = file_step(format, block, group * BLOCK + 4 * step);
        put_steps(format.bits, steps, GROUP_STEPS, packed + format_group_offset(format, group));
    }
}

/* bitsandbytes has the first of two weights in the high bits of a byte. */
static void put_nf4(const unsigned char *block, char *lane)
{
    memcpy(lane + NF4_SCALES, block, sizeof(float));
    for (size_t line = 0; line < NF4_LINES; line++) {
        const unsigned char *const bytes = block + sizeof(float) + line * LANE_BYTES;
        const uint32_t word = field_at(bytes, 4, 4) | field_at(bytes, 0, 4) << 4;
        memcpy(lane + line * LINE_BYTES, &word, LANE_BYTES);
    }
}

/* Only a row of 16-bit floats can end in a part of a block. */
static void put_block(enum loraprof_dtype dtype, const unsigned char *block, size_t bytes,
                      size_t lane, char *packed)
{
#define FORMAT(dtype, name, ...) [dtype] = {__VA_ARGS__},
    static const struct block_format formats[LORAPROF_DTYPE_COUNT] = {EACH_BLOCK_FORMAT(FORMAT)};
    if (formats[dtype].bits > 0)
        put_levels(formats[dtype], block, lane, packed);
    else if (dtype == LORAPROF_NF4)
        put_nf4(block, packed + lane * LANE_BYTES);
    else if (dtype == LORAPROF_F16)
        for (size_t i = 0; i < bytes / 2; i++)
            memcpy(packed + i * HALVES_BYTES + 2 * lane, block + 2 * i, 2);
    else
        memcpy(packed + lane * LANE_BYTES, block, bytes);
}

size_t loraprof_row_bytes(enum loraprof_dtype dtype, size_t in)
{
    const struct dtype_traits *const type = &dtype_traits[dtype];
    return dtype_is_quantised((enum dtype)dtype) ? pack_panel_bytes(dtype, in) / PANEL
                                                 : in * type->block_bytes >> type->block_shift;
}

void loraprof_weights_pack_blocks(const struct loraprof_weights *weights, const void *rows)
{
    const size_t block_bytes = dtype_traits[weights->dtype].block_bytes;
    const size_t row_bytes = loraprof_row_bytes(weights->dtype, weights->in);
    memset(weights->packed, 0, loraprof_weights_bytes(weights));
    for (size_t row = 0; row < weights->out; row++) {
        char *const panel = pack_weights_at(weights, row / PANEL, 0);
        for (size_t at = 0; at < row_bytes; at += block_bytes)
            put_block(weights->dtype, (const unsigned char *)rows + row * row_bytes + at,
                      size_min(block_bytes, row_bytes - at), row % PANEL, panel + at * PANEL);
    }
}

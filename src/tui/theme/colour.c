#include "tui/theme/colour.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

enum { BLACK = 0, WHITE = 7, DIRECT_PALETTE = 1 << 24 };

/* In the terminal's order, where bits 0, 1 and 2 are red, green and blue. */
static const char *const names[] = {"black",   "red",  "green", "yellow", "blue",
                                    "magenta", "cyan", "white", "default"};

static bool parse_hex(const char *text, size_t digits, struct colour *colour)
{
    if (text[0] != '#' || strlen(text + 1) != digits ||
        strspn(text + 1, "0123456789abcdefABCDEF") != digits)
        return false;
    const uint32_t value = (uint32_t)strtoul(text + 1, NULL, 16);
    *colour = (struct colour){COLOUR_RGB, digits == 2 ? value * 0x010101 : value};
    return true;
}

static bool parse_decimals(const char *text, struct colour *colour)
{
    uint32_t value = 0;
    for (int i = 0; i < 3; i++) {
        char *end;
        const unsigned long level = strtoul(text, &end, 10);
        if (end == text || level > 255)
            return false;
        value = value << 8 | (uint32_t)level;
        text = end;
    }
    if (!*text)
        *colour = (struct colour){COLOUR_RGB, value};
    return !*text;
}

bool colour_parse_btop(const char *text, struct colour *colour, struct error *error)
{
    if (!*text)
        *colour = (struct colour){0};
    return !*text || parse_hex(text, 6, colour) || parse_hex(text, 2, colour) ||
           parse_decimals(text, colour) ||
           FAIL(error, "'%.32s' is no colour: write #RRGGBB, #GG or R G B", text);
}

bool colour_parse(const char *text, struct colour *colour, struct error *error)
{
    if (text[0] == '#')
        return parse_hex(text, 6, colour) ||
               FAIL(error, "'%.32s' is no colour: write #RRGGBB", text);
    size_t index;
    if (!text_choose(text, names, COUNT_OF(names), "colour", &index, error))
        return false;
    *colour = index > WHITE ? (struct colour){0} : (struct colour){COLOUR_NAMED, (uint32_t)index};
    return true;
}

/* 0 is red, and 2 is blue. */
static int channel(struct colour colour, int index)
{
    return (int)(colour.value >> (16 - 8 * index) & 0xff);
}

/* Relative luminance, as sRGB defines it. */
static double luminance(struct colour colour)
{
    static const double weights[] = {0.2126, 0.7152, 0.0722};
    double sum = 0;
    for (int i = 0; i < 3; i++) {
        const double level = channel(colour, i) / 255.0;
        sum += weights[i] * (level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4));
    }
    return sum;
}

double colour_contrast(struct colour one, struct colour other)
{
    const double ratio = (luminance(one) + 0.05) / (luminance(other) + 0.05);
    return fmax(ratio, 1 / ratio);
}

int colour_distance(struct colour one, struct colour other)
{
    int distance = 0;
    for (int i = 0; i < 3; i++)
        distance += abs(channel(one, i) - channel(other, i));
    return distance;
}

struct colour colour_mix(struct colour from, struct colour to, double share)
{
    uint32_t value = 0;
    for (int i = 0; i < 3; i++)
        value = value << 8 |
                (uint32_t)lround(channel(from, i) + share * (channel(to, i) - channel(from, i)));
    return (struct colour){COLOUR_RGB, value};
}

static int nearest_of_8(int red, int green, int blue)
{
    const int high = int_max(red, int_max(green, blue)), low = int_min(red, int_min(green, blue));
    if (high - low < 48)
        return high < 128 ? BLACK : WHITE;
    const int lit = low + (high - low) * 3 / 5;
    return (red > lit) | (green > lit) << 1 | (blue > lit) << 2;
}

/* Entries 16 to 231 are a cube with these levels, and 232 to 255 are greys from 8 in tens. */
static int nearest_of_256(const int channels[3])
{
    static const int levels[] = {0, 95, 135, 175, 215, 255};
    const int grey = int_clamp(((channels[0] + channels[1] + channels[2]) / 3 - 3) / 10, 0, 23);
    int cube = 0, cube_miss = 0, grey_miss = 0;
    for (int i = 0; i < 3; i++) {
        const int level = channels[i] < 48 ? 0 : int_max(1, (channels[i] - 35) / 40);
        cube = cube * 6 + level;
        cube_miss += abs(levels[level] - channels[i]);
        grey_miss += abs(8 + 10 * grey - channels[i]);
    }
    return grey_miss < cube_miss ? 232 + grey : 16 + cube;
}

int colour_in_palette(struct colour colour, int palette_size)
{
    const int value = (int)colour.value;
    if (colour.kind != COLOUR_RGB)
        return colour.kind == COLOUR_NAMED ? value : PALETTE_DEFAULT;
    if (palette_size >= DIRECT_PALETTE)
        return value > WHITE ? value : BLACK; /* the first eight still mean the named colours */
    const int channels[] = {channel(colour, 0), channel(colour, 1), channel(colour, 2)};
    return palette_size >= 256 ? nearest_of_256(channels)
                               : nearest_of_8(channels[0], channels[1], channels[2]);
}

int colour_on_background(struct colour colour, struct colour background, int palette_size)
{
    const int entry = colour_in_palette(colour, palette_size);
    if (colour.kind != COLOUR_RGB || palette_size >= 256 || (entry != BLACK && entry != WHITE))
        return entry;
    const int behind = colour_in_palette(background, palette_size);
    if (behind == PALETTE_DEFAULT)
        return PALETTE_DEFAULT;
    return behind == WHITE ? BLACK : WHITE;
}

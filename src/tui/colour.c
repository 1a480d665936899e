#include "tui/colour.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "tui/geometry.h"

enum { BLACK = 0, WHITE = 7, DIRECT_PALETTE = 1 << 24 };

/* In the terminal's order, where bits 0, 1 and 2 are red, green and blue. */
static const char *const names[] = {"black",   "red",  "green", "yellow", "blue",
                                    "magenta", "cyan", "white", "default"};

bool colour_parse(const char *text, struct colour *colour, struct error *error)
{
    if (text[0] == '#') {
        if (strlen(text) != 7 || strspn(text + 1, "0123456789abcdefABCDEF") != 6)
            return FAIL(error, "'%.32s' is no colour: write #RRGGBB", text);
        *colour = (struct colour){COLOUR_RGB, (uint32_t)strtoul(text + 1, NULL, 16)};
        return true;
    }
    size_t index;
    if (!text_choose(text, names, COUNT_OF(names), "colour", &index, error))
        return false;
    *colour = index > WHITE ? (struct colour){0} : (struct colour){COLOUR_NAMED, (uint32_t)index};
    return true;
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
    const int channels[] = {value >> 16, value >> 8 & 0xff, value & 0xff};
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

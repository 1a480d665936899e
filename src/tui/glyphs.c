#include "tui/glyphs.h"

#include "base/sizes.h"

enum { UPPER_DOTS = 0x1b, LOWER_DOTS = 0xe4 };

static const struct {
    uint32_t glyph;
    char ascii;
} ascii_fallbacks[] = {
    {U'─', '-'}, {U'│', '|'}, {U'╭', '+'}, {U'╮', '+'}, {U'╰', '+'}, {U'╯', '+'}, {U'┬', '+'},
    {U'┴', '|'}, {U'┤', '|'}, {U'┈', '.'}, {U'▁', '_'}, {U'▂', '_'}, {U'▃', '.'}, {U'▄', ':'},
    {U'▅', ':'}, {U'▆', '#'}, {U'▇', '#'}, {U'█', '#'}, {U'■', '#'}, {U'□', '='}, {U'◆', '*'},
    {U'◇', 'o'}, {U'●', '*'}, {U'○', '.'}, {U'▸', '>'}, {U'›', '>'}, {U'‹', '<'}, {U'…', '~'},
    {U'±', '~'}, {U'×', 'x'}, {U'°', ' '}, {U'·', '|'}, {U'–', '-'}, {U'▀', ' '}, {U'∙', '.'},
    {U'░', ':'}, {U'▒', '*'}, {U'▓', '%'}, {U'▴', '^'}, {U'▾', 'v'}, {U'┃', '#'}, {U'━', '='},
    {U'═', '='}, {U'║', '|'}, {U'╔', '+'}, {U'╗', '+'}, {U'╚', '+'}, {U'╝', '+'}, {U'╬', '+'},
};

uint32_t glyph_next(const char **text)
{
    const uint32_t lead = (unsigned char)*(*text)++;
    if (lead < 0x80)
        return lead < ' ' || lead == 0x7f ? '?' : lead;
    if (lead < 0xc2 || lead > 0xf4)
        return '?';
    int missing = 1 + (lead >= 0xe0) + (lead >= 0xf0);
    uint32_t glyph = lead & (0x3fU >> missing);
    for (; missing > 0 && glyph_continues(**text); missing--)
        glyph = glyph << 6 | ((unsigned char)*(*text)++ & 0x3fU);
    return missing > 0 || glyph < 0xa0 ? '?' : glyph;
}

static uint32_t braille_to_ascii(uint32_t dots)
{
    if (!(dots & UPPER_DOTS))
        return '.';
    return dots & LOWER_DOTS ? ':' : '\'';
}

uint32_t glyph_dots(uint32_t glyph)
{
    if ((glyph & ~0xffU) == BRAILLE_BLANK)
        return glyph & 0xff;
    return (glyph == ':' || glyph == '\'' ? UPPER_DOTS : 0) |
           (glyph == ':' || glyph == '.' ? LOWER_DOTS : 0);
}

uint32_t glyph_to_ascii(uint32_t glyph)
{
    if (glyph < 0x80)
        return glyph;
    if ((glyph & ~0xffU) == BRAILLE_BLANK)
        return braille_to_ascii(glyph & 0xff);
    for (size_t i = 0; i < COUNT_OF(ascii_fallbacks); i++)
        if (ascii_fallbacks[i].glyph == glyph)
            return (uint32_t)ascii_fallbacks[i].ascii;
    return '?';
}

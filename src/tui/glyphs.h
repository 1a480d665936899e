/* UTF-8 characters, and the ASCII ones that replace them where the terminal lacks them. */
#ifndef TUI_GLYPHS_H
#define TUI_GLYPHS_H

#include <stdbool.h>
#include <stdint.h>

enum { BRAILLE_BLANK = 0x2800 };

/* Takes one UTF-8 character off a string that is not empty. Controls and bad bytes give '?'. */
uint32_t glyph_next(const char **text);

/* Whether the byte is part of a character that an earlier byte began. */
static inline bool glyph_continues(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* The ASCII character that replaces the glyph. */
uint32_t glyph_to_ascii(uint32_t glyph);

/* The dots of a braille glyph or of its ASCII replacement; 0 for any other glyph. */
uint32_t glyph_dots(uint32_t glyph);

#endif

/* Colours: parsing, contrast, and the nearest entry in a terminal's palette. */
#ifndef TUI_THEME_COLOUR_H
#define TUI_THEME_COLOUR_H

#include <stdint.h>

#include "base/error.h"

/* Zeroed means the terminal's own. */
struct colour {
    enum { COLOUR_DEFAULT, COLOUR_NAMED, COLOUR_RGB } kind;
    uint32_t value; /* 0 to 7, or 0xRRGGBB */
};

enum { PALETTE_DEFAULT = -1 };

/* "default", one of the eight names, or "#RRGGBB". */
bool colour_parse(const char *text, struct colour *colour, struct error *error);

/* As btop writes them: "#RRGGBB", "#GG" for a grey, "R G B" in decimal, or "" for the default. */
bool colour_parse_btop(const char *text, struct colour *colour, struct error *error);

/* These three are for RGB colours. Contrast runs from 1 to 21, and distance from 0 to 765. */
double colour_contrast(struct colour one, struct colour other);
int colour_distance(struct colour one, struct colour other);
struct colour colour_mix(struct colour from, struct colour to, double share);

/* The nearest entry in the fixed palette of a terminal with so many colours. */
int colour_in_palette(struct colour colour, int palette_size);

/* The same for text, which stays readable where few colours would make it match the background. */
int colour_on_background(struct colour colour, struct colour background, int palette_size);

#endif

#include "tui/theme/btop.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "tui/geometry.h"

#define PREFIX "theme["
#define GRADIENT(name) name "_start", name "_mid", name "_end"
#define TEXT_CONTRAST 3.5
#define BORDER_CONTRAST 1.7
#define LEAST_GAP 40

enum { BACKGROUND, TEXT, TITLE, KEY, DIVIDER, COOL, WARM, HOT };

/* The keys of the enum above, then the others that variants may take their colours from. */
static const char *const keys[] = {
    "main_bg",
    "main_fg",
    "title",
    "hi_fg",
    "div_line",
    GRADIENT("temp"),
    GRADIENT("cpu"),
    GRADIENT("free"),
    GRADIENT("used"),
    GRADIENT("cached"),
    GRADIENT("available"),
    GRADIENT("download"),
    GRADIENT("upload"),
    "cpu_box",
    "mem_box",
    "net_box",
    "proc_box",
    "proc_misc",
};

_Static_assert(COUNT_OF(keys) <= BTOP_KEY_COUNT, "raise BTOP_KEY_COUNT");

static const struct colour black = {COLOUR_RGB, 0}, white = {COLOUR_RGB, 0xffffff};

bool btop_owns(const struct ini_line *line)
{
    return line->key && text_starts_with(line->key, PREFIX);
}

/* Whatever follows the closing quote is passed over. */
bool btop_take(struct btop_theme *btop, const struct ini_line *line, struct error *error)
{
    const char *const name = line->key + strlen(PREFIX);
    const size_t length = strcspn(name, "]");
    const bool is_quoted = *line->value == '"';
    const char *const start = line->value + is_quoted;
    if (strcmp(name + length, "]") != 0 || (is_quoted && !strchr(start, '"')))
        return FAIL(error, "expected theme[NAME]=\"COLOUR\"");
    char value[64];
    text_format(value, sizeof value, "%.*s", (int)strcspn(start, "\""), start);
    struct colour colour;
    if (!colour_parse_btop(text_trim(value), &colour, error))
        return false;
    btop->has_lines = true;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strlen(keys[i]) == length && strncmp(keys[i], name, length) == 0)
            btop->colours[i] = colour;
    return true;
}

static bool is_set(struct colour colour)
{
    return colour.kind == COLOUR_RGB;
}

/* Of black and white, the one that stands out more. */
static struct colour opposite(struct colour colour)
{
    return colour_contrast(colour, black) > colour_contrast(colour, white) ? black : white;
}

static struct colour legible(struct colour colour, struct colour background, double contrast)
{
    struct colour moved = colour;
    for (int step = 1; step <= 20 && colour_contrast(moved, background) < contrast; step++)
        moved = colour_mix(colour, opposite(background), step / 20.0);
    return moved;
}

static void set_role(struct colour *role, struct colour colour, struct colour background,
                     double contrast)
{
    if (is_set(colour))
        *role = legible(colour, background, contrast);
}

/* Each variant gets the colour farthest from the text's and the earlier variants', if distinct. */
static void choose_variants(const struct btop_theme *btop, struct colour background,
                            struct theme *theme)
{
    struct colour *const variants = &theme->roles[STYLE_VARIANT];
    for (int i = 0; i < VARIANT_COLOURS; i++) {
        set_role(&variants[i], variants[i], background, TEXT_CONTRAST);
        int widest = LEAST_GAP;
        for (size_t key = TITLE; key < COUNT_OF(keys); key++) {
            if (!is_set(btop->colours[key]))
                continue;
            const struct colour colour = legible(btop->colours[key], background, TEXT_CONTRAST);
            int gap = int_min(colour_distance(colour, theme->roles[STYLE_TEXT]),
                              colour_distance(colour, theme->roles[STYLE_FAINT]));
            for (int j = 0; j < i; j++)
                gap = int_min(gap, colour_distance(colour, variants[j]));
            if (gap > widest)
                variants[i] = colour;
            widest = int_max(widest, gap);
        }
    }
}

/* Heat colours follow btop's temperature gradient. */
static void choose_heat(struct colour background, struct theme *theme)
{
    const struct colour *const roles = theme->roles;
    for (int i = 0; i < HEAT_COLOURS; i++) {
        const double place = 2.0 * i / (HEAT_COLOURS - 1);
        const struct colour heat =
            place < 1 ? colour_mix(roles[STYLE_GOOD], roles[STYLE_WARNING], place)
                      : colour_mix(roles[STYLE_WARNING], roles[STYLE_BAD], place - 1);
        set_role(&theme->roles[STYLE_HEAT + i], heat, background, TEXT_CONTRAST);
    }
}

/* Without a background, assume whichever of black and white suits the text. */
void btop_apply(const struct btop_theme *btop, struct theme *theme)
{
    if (!btop->has_lines)
        return;
    const struct colour *const colours = btop->colours;
    struct colour background = colours[BACKGROUND];
    if (!is_set(background))
        background = is_set(colours[TEXT]) ? opposite(colours[TEXT]) : black;
    const struct colour text = is_set(colours[TEXT]) ? colours[TEXT] : opposite(background);
    const bool has_warm = is_set(colours[WARM]) || !is_set(colours[COOL]) || !is_set(colours[HOT]);
    const struct colour wanted[STYLE_VARIANT] = {
        [STYLE_TEXT] = text,
        [STYLE_FAINT] = colour_mix(text, background, 0.4),
        [STYLE_BORDER] = colours[DIVIDER],
        [STYLE_TITLE] = is_set(colours[TITLE]) ? colours[TITLE] : text,
        [STYLE_ACCENT] = colours[KEY],
        [STYLE_GOOD] = colours[COOL],
        [STYLE_WARNING] = has_warm ? colours[WARM] : colour_mix(colours[COOL], colours[HOT], 0.5),
        [STYLE_BAD] = colours[HOT],
    };
    theme->background = colours[BACKGROUND];
    for (int role = 0; role < STYLE_VARIANT; role++)
        set_role(&theme->roles[role], wanted[role], background,
                 role == STYLE_BORDER ? BORDER_CONTRAST : TEXT_CONTRAST);
    choose_variants(btop, background, theme);
    choose_heat(background, theme);
}

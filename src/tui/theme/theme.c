#include "tui/theme/theme.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "base/installation.h"
#include "base/save.h"
#include "base/sizes.h"
#include "base/text.h"

enum { THEME_FORMAT = 1 };

/* The roles in order, then the background. */
static const char *const keys[STYLE_ROLE_COUNT + 1] = {
    "text",     "faint",    "border",   "title",    "accent",   "good",      "warning",  "bad",
    "variant1", "variant2", "variant3", "variant4", "variant5", "variant6",  "variant7", "variant8",
    "heat1",    "heat2",    "heat3",    "heat4",    "heat5",    "background"};

#define BTOP_PREFIX "theme["
#define GRADIENT(name) name "_start", name "_mid", name "_end"
#define TEXT_CONTRAST 3.5
#define BORDER_CONTRAST 1.7
#define LEAST_GAP 40

enum { BACKGROUND, TEXT, TITLE, KEY, DIVIDER, COOL, WARM, HOT };

/* The keys of the enum above, then the others that variants may take their colours from. */
static const char *const btop_keys[] = {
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

/* What the lines of a btop theme have set. Zeroed means nothing. */
struct btop_theme {
    bool has_lines;
    struct colour colours[COUNT_OF(btop_keys)];
};

static const struct colour black = {COLOUR_RGB, 0}, white = {COLOUR_RGB, 0xffffff};

/* True for a line such as `theme[main_fg]="#cc"`. */
static bool btop_owns(const struct ini_line *line)
{
    return line->key && text_starts_with(line->key, BTOP_PREFIX);
}

/* Whatever follows the closing quote is passed over. */
static bool btop_take(struct btop_theme *btop, const struct ini_line *line, struct error *error)
{
    const char *const name = line->key + strlen(BTOP_PREFIX);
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
    for (size_t i = 0; i < COUNT_OF(btop_keys); i++)
        if (strlen(btop_keys[i]) == length && strncmp(btop_keys[i], name, length) == 0)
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
        for (size_t key = TITLE; key < COUNT_OF(btop_keys); key++) {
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
static void btop_apply(const struct btop_theme *btop, struct theme *theme)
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

static bool take_role(const struct ini_line *line, struct theme *theme, struct error *error)
{
    size_t index;
    return text_choose(line->key, keys, COUNT_OF(keys), "role", &index, error) &&
           colour_parse(line->value,
                        index < STYLE_ROLE_COUNT ? &theme->roles[index] : &theme->background,
                        error);
}

/* Our own lines are applied last, so that they can override a btop theme. */
static void take_lines(const struct ini_file *file, const char *path, struct theme *theme,
                       struct listener listener)
{
    struct btop_theme btop = {0};
    struct error fault;
    for (size_t i = 0; i < file->count; i++)
        if (btop_owns(&file->lines[i]) && !btop_take(&btop, &file->lines[i], &fault))
            ini_lines_warn(listener, path, i, fault.message);
    btop_apply(&btop, theme);
    for (size_t i = 0; i < file->count; i++) {
        const struct ini_line *const line = &file->lines[i];
        if (line->is_ignored || ini_lines_is_format(line) || btop_owns(line))
            continue;
        if (!line->key)
            ini_lines_warn(listener, path, i, "expected ROLE = COLOUR");
        else if (!take_role(line, theme, &fault))
            ini_lines_warn(listener, path, i, fault.message);
    }
}

/* Changes the colours that the file sets, ours or btop's. Fails only if it cannot be read. */
static bool theme_read(const char *path, struct theme *theme, struct listener listener,
                       struct error *error)
{
    struct ini_file file;
    struct error cause;
    const bool is_read =
        ini_lines_read(path, &file, &cause) && ini_lines_check_format(&file, THEME_FORMAT, &cause);
    if (is_read)
        take_lines(&file, path, theme, listener);
    ini_lines_free(&file);
    return is_read || FAIL(error, "'%.300s' is no theme (%.100s): `loraprof list` names the themes",
                           path, cause.message);
}

#define EXTENSION ".theme"

static bool has_extension(const char *name)
{
    const char *const dot = strrchr(name, '.');
    return dot && dot != name && strcmp(dot, EXTENSION) == 0;
}

bool theme_is_path(const char *choice)
{
    return strchr(choice, '/') || has_extension(choice);
}

enum { USERS, OURS, LISTED_FOLDERS, FOLDER_COUNT = LISTED_FOLDERS + 3 };

/* Folders after LISTED_FOLDERS are btop's. The path is empty if it needs a home and has none. */
static struct path folder_at(size_t index)
{
    static const char *const systems[] = {"/usr/local/share/btop/themes", "/usr/share/btop/themes"};
    struct path path = {""};
    struct error ignored;
    if (index == OURS)
        return installation_themes();
    if (index > LISTED_FOLDERS) {
        text_copy(path.text, sizeof path.text, systems[index - LISTED_FOLDERS - 1]);
    } else if (save_path(HOME_CONFIG, "themes", &path, &ignored) && index != USERS) {
        path.text[strlen(path.text) - strlen("loraprof/themes")] = '\0';
        text_append(path.text, sizeof path.text, "btop/themes");
    }
    return path;
}

struct catalogue {
    size_t count;
    struct entry {
        char name[THEME_NAME_SIZE];
        size_t folder;
    } entries[MAX_THEMES];
};

/* The first folder to have a name wins. */
static void add_entry(struct catalogue *catalogue, const char *file, size_t folder)
{
    if (!has_extension(file) || strlen(file) - strlen(EXTENSION) >= THEME_NAME_SIZE)
        return;
    struct entry entry = {.folder = folder};
    memcpy(entry.name, file, strlen(file) - strlen(EXTENSION));
    text_sanitize(entry.name);
    bool is_wanted = catalogue->count < MAX_THEMES && text_starts_with(file, entry.name);
    for (size_t i = 0; i < catalogue->count; i++)
        is_wanted &= strcmp(catalogue->entries[i].name, entry.name) != 0;
    if (is_wanted)
        catalogue->entries[catalogue->count++] = entry;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct entry *)left)->name, ((const struct entry *)right)->name);
}

static void list_folders(struct catalogue *catalogue, size_t folder_count)
{
    catalogue->count = 0;
    for (size_t folder = 0; folder < folder_count; folder++) {
        DIR *const files = opendir(folder_at(folder).text);
        if (!files)
            continue;
        for (const struct dirent *file; (file = readdir(files));)
            add_entry(catalogue, file->d_name, folder);
        closedir(files);
    }
    qsort(catalogue->entries, catalogue->count, sizeof *catalogue->entries, by_name);
}

size_t theme_names(char (*names)[THEME_NAME_SIZE], size_t capacity)
{
    struct catalogue catalogue;
    list_folders(&catalogue, LISTED_FOLDERS);
    const size_t count = size_min(catalogue.count, capacity);
    for (size_t i = 0; i < count; i++)
        text_copy(names[i], THEME_NAME_SIZE, catalogue.entries[i].name);
    return count;
}

static bool read_from(size_t folder, const char *name, struct theme *theme,
                      struct listener listener, struct error *error)
{
    struct path path = path_join(folder_at(folder).text, name);
    text_append(path.text, sizeof path.text, EXTENSION);
    return theme_read(path.text, theme, listener, error);
}

static bool read_named(const char *name, struct theme *theme, struct listener listener,
                       struct error *error)
{
    struct catalogue catalogue;
    list_folders(&catalogue, FOLDER_COUNT);
    if (catalogue.count == 0)
        return FAIL(error, "no themes are in %.200s: run `make install`", folder_at(OURS).text);
    const char *choices[MAX_THEMES];
    size_t index = catalogue.count;
    for (size_t i = 0; i < catalogue.count; i++) {
        choices[i] = catalogue.entries[i].name;
        index = strcmp(choices[i], name) == 0 ? i : index;
    }
    return (index < catalogue.count ||
            text_choose(name, choices, catalogue.count, "theme", &index, error)) &&
           read_from(catalogue.entries[index].folder, choices[index], theme, listener, error);
}

bool theme_load(const char *choice, struct theme *theme, struct listener listener,
                struct error *error)
{
    *theme = (struct theme){0};
    struct error warning;
    if (!read_from(OURS, "default", theme, listener, &warning))
        listener_warn(listener, &warning);
    if (choice && theme_is_path(choice))
        return theme_read(choice, theme, listener, error);
    return read_named(choice ? choice : "default", theme, listener, error) || !choice;
}

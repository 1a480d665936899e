#include "base/text.h"
#include "support/check.h"
#include "support/files.h"
#include "tui/theme_files.h"

static char warnings[4096];
static struct theme theme;
static struct error error;

static void keep_warning(void *context, const struct error *warning)
{
    (void)context;
    text_append(warnings, sizeof warnings, "%s\n", warning->message);
}

static bool load(const char *choice)
{
    warnings[0] = '\0';
    return theme_load(choice, &theme, (struct theme_listener){keep_warning, NULL}, &error);
}

static struct colour rgb(uint32_t value)
{
    return (struct colour){COLOUR_RGB, value};
}

TEST(every_theme_loads_and_no_role_vanishes_into_the_background)
{
    char names[MAX_THEMES][THEME_NAME_SIZE];
    const size_t count = theme_names(names, MAX_THEMES);
    assert_true(count >= 3);
    for (size_t i = 0; i < count; i++) {
        require(load(names[i]));
        assert_string_equal(warnings, "");
        for (int palette = 8; palette <= 256; palette *= 32) {
            const int behind = colour_in_palette(theme.background, palette);
            for (int role = 0; role < STYLE_ROLE_COUNT && behind != PALETTE_DEFAULT; role++)
                assert_int_not_equal(
                    colour_on_background(theme.roles[role], theme.background, palette), behind);
        }
    }
    assert_int_equal(theme_names(names, 1), 1);
}

TEST(the_default_keeps_the_terminals_background)
{
    require(load(NULL));
    assert_int_equal(theme.background.kind, COLOUR_DEFAULT);
    assert_int_equal(theme.roles[STYLE_TEXT].kind, COLOUR_DEFAULT);
    assert_int_equal(theme.roles[STYLE_ACCENT].kind, COLOUR_RGB);
}

TEST(six_variants_stay_apart_in_eight_colours)
{
    require(load(NULL));
    unsigned used = 0;
    for (size_t row = 0; row < 6; row++)
        used |= 1U << colour_in_palette(theme.roles[style_of_variant(row)], 8);
    assert_int_equal(used, 0x7e);
}

TEST(each_bad_line_is_named_and_the_rest_is_used)
{
    const struct path folder = scratch_create();
    char content[1024];
    text_format(content, sizeof content,
                "# %0600d\nacent = red\ngood = #12345\nnonsense\n\n  bad = Blue ; why\n"
                "background=#102030\r\nfaint = \033[2J",
                0);
    file_write(folder.text, "mine.theme", content);
    require(load(path_join(folder.text, "mine.theme").text));
    assert_contains(warnings, "mine.theme:2: unknown role 'acent'; did you mean 'accent'?");
    assert_contains(warnings, "mine.theme:3: '#12345' is no colour");
    assert_contains(warnings, "mine.theme:4: expected ROLE = COLOUR");
    assert_contains(warnings, "mine.theme:8: unknown colour '?[2J'");
    assert_null(strstr(warnings, "mine.theme:1:"));
    assert_int_equal(colour_in_palette(theme.roles[STYLE_BAD], 256), 4);
    assert_int_equal(theme.background.value, 0x102030);
    assert_int_equal(theme.roles[STYLE_GOOD].kind, COLOUR_RGB);
    scratch_remove(&folder);
}

TEST(an_unknown_theme_is_an_error)
{
    assert_false(load("ligth"));
    assert_contains(error.message, "did you mean 'light'?");
    assert_false(load("missing.theme"));
    assert_contains(error.message, "No such file");
    assert_false(load(SOURCE_DIR "/themes"));
    assert_contains(error.message, "is no theme");
}

TEST(colours_map_to_the_fixed_palettes)
{
    assert_int_equal(colour_in_palette(rgb(0x0087ff), 256), 33);
    assert_int_equal(colour_in_palette(rgb(0xd75f00), 256), 166);
    assert_int_equal(colour_in_palette(rgb(0x808080), 256), 244);
    assert_int_equal(colour_in_palette(rgb(0xffffff), 256), 231);
    assert_int_equal(colour_in_palette(rgb(0x0087ff), 1 << 24), 0x0087ff);
    assert_int_equal(colour_in_palette(rgb(0xd78700), 8), 3);
    assert_int_equal(colour_on_background(rgb(0x6c6c6c), (struct colour){0}, 8), PALETTE_DEFAULT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_theme_loads_and_no_role_vanishes_into_the_background),
        cmocka_unit_test(the_default_keeps_the_terminals_background),
        cmocka_unit_test(six_variants_stay_apart_in_eight_colours),
        cmocka_unit_test(each_bad_line_is_named_and_the_rest_is_used),
        cmocka_unit_test(an_unknown_theme_is_an_error),
        cmocka_unit_test(colours_map_to_the_fixed_palettes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

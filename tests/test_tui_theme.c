#include <glob.h>

#include "base/text.h"
#include "support/check.h"
#include "support/files.h"
#include "tui/theme/theme.h"

static char warnings[4096];
static struct theme theme;
static struct error error;
static struct path config;

static void keep_warning(void *context, const struct error *warning)
{
    (void)context;
    text_append(warnings, sizeof warnings, "%s\n", warning->message);
}

static bool load(const char *choice)
{
    warnings[0] = '\0';
    return theme_load(choice, &theme, (struct listener){keep_warning, NULL}, &error);
}

static struct colour rgb(uint32_t value)
{
    return (struct colour){COLOUR_RGB, value};
}

TEST(every_theme_loads_and_no_role_vanishes_into_the_background)
{
    char names[MAX_THEMES][THEME_NAME_SIZE];
    const size_t count = theme_names(names, MAX_THEMES);
    assert_true(count >= 7);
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

TEST(format_1_opens_whole_and_a_later_one_is_refused)
{
    require(load(SOURCE_DIR "/tests/data/theme_format_1.theme"));
    assert_string_equal(warnings, "");
    assert_int_equal(theme.background.kind, COLOUR_DEFAULT);
    assert_int_equal(colour_in_palette(theme.roles[STYLE_TEXT], 8), 7);
    for (uint32_t role = 1; role < STYLE_ROLE_COUNT; role++)
        assert_int_equal(theme.roles[role].value, role);

    const struct path folder = scratch_create();
    file_write(folder.text, "later.theme", "format = 2\n");
    assert_false(load(path_join(folder.text, "later.theme").text));
    assert_contains(error.message, "of a later loraprof");
    scratch_remove(&folder);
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

static double contrast_of(int role)
{
    return colour_contrast(theme.roles[role], theme.background);
}

TEST(the_special_themes_keep_their_promises)
{
    require(load("high-contrast"));
    for (int role = 0; role < STYLE_ROLE_COUNT; role++)
        assert_true(contrast_of(role) >= 7);
    require(load("monochrome"));
    for (int role = 0; role < STYLE_ROLE_COUNT; role++)
        assert_int_equal(theme.roles[role].value % 0x010101, 0);
    assert_near(colour_contrast(rgb(0), rgb(0xffffff)), 21, 1e-9);
}

/* Without red or without green cones, what is left is roughly yellow against blue. */
TEST(the_colour_blind_theme_needs_no_red_against_green)
{
    require(load("colour-blind"));
    struct colour seen[STYLE_ROLE_COUNT];
    for (int role = 0; role < STYLE_ROLE_COUNT; role++) {
        const uint32_t value = theme.roles[role].value;
        const uint32_t yellow = ((value >> 16) + 2 * (value >> 8 & 0xff)) / 3;
        seen[role] = rgb(yellow * 0x010100 | (value & 0xff));
    }
    static const int families[] = {STYLE_GOOD, STYLE_VARIANT, STYLE_HEAT, STYLE_ROLE_COUNT};
    for (const int *family = families; *family < STYLE_ROLE_COUNT; family++)
        for (int one = family[0]; one < family[1]; one++)
            for (int other = one + 1; other < family[1]; other++)
                assert_true(colour_distance(seen[one], seen[other]) >= 80);
}

TEST(the_users_themes_are_listed_and_go_first)
{
    file_write(config.text, "loraprof/themes/amber.theme",
               "\xef\xbb\xbf"
               "accent = #ffb000 # warm\r\n");
    file_write(config.text, "loraprof/themes/dark.theme", "background = #010203");
    file_write(config.text, "loraprof/themes/\033[2J.theme", "");
    file_write(config.text, "btop/themes/theirs.theme", "theme[main_bg]=\"#20\"");
    char names[MAX_THEMES][THEME_NAME_SIZE];
    assert_int_equal(theme_names(names, MAX_THEMES), 8);
    assert_string_equal(names[0], "amber");
    require(load("amber"));
    assert_int_equal(theme.roles[STYLE_ACCENT].value, 0xffb000);
    assert_string_equal(warnings, "");
    require(load("dark"));
    assert_int_equal(theme.background.value, 0x010203);
    require(load("theirs"));
    assert_int_equal(theme.background.value, 0x202020);
}

TEST(btops_lines_load_as_they_are)
{
    file_write(config.text, "b.theme",
               "theme[main_bg]=\"#10\"\ntheme[main_fg]=\"200 210 220\"#stray text\n"
               "theme[hi_fg]=\"#ff8000\" #b05475\"\ntheme[temp_mid]=\"\"\ntheme[novelty]=\"#00\"\n"
               "theme[title]=\"#123\"\ntheme[div_line=\"#40\"\ntheme[cpu_box]=\"1 2 256\"\n"
               "theme[temp_start]=\"#101030\"\nbad = red\ntheme[temp_end]=\"#ff0000\"\n");
    require(load(path_join(config.text, "b.theme").text));
    assert_int_equal(theme.background.value, 0x101010);
    assert_int_equal(theme.roles[STYLE_TEXT].value, 0xc8d2dc);
    assert_int_equal(theme.roles[STYLE_ACCENT].value, 0xff8000);
    assert_int_equal(theme.roles[STYLE_BAD].kind, COLOUR_NAMED);
    assert_true(contrast_of(STYLE_GOOD) >= 3.5);
    assert_contains(warnings, "b.theme:6: '#123' is no colour");
    assert_contains(warnings, "b.theme:7: expected theme[NAME]");
    assert_contains(warnings, "b.theme:8: '1 2 256' is no colour");
    assert_null(strstr(warnings, "b.theme:5"));
}

TEST(every_installed_btop_theme_loads_and_can_be_read)
{
    glob_t files;
    if (glob("/usr/share/btop/themes/*.theme", 0, NULL, &files) != 0)
        skip();
    for (size_t i = 0; i < files.gl_pathc; i++) {
        require(load(files.gl_pathv[i]));
        assert_string_equal(warnings, "");
        for (int role = 0; role < STYLE_ROLE_COUNT && theme.background.kind == COLOUR_RGB; role++)
            if (contrast_of(role) < (role == STYLE_BORDER ? 1.7 : 3.5))
                fail_msg("%s: role %d is too faint", files.gl_pathv[i], role);
    }
    globfree(&files);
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
        cmocka_unit_test(format_1_opens_whole_and_a_later_one_is_refused),
        cmocka_unit_test(each_bad_line_is_named_and_the_rest_is_used),
        cmocka_unit_test(an_unknown_theme_is_an_error),
        cmocka_unit_test(colours_map_to_the_fixed_palettes),
        cmocka_unit_test(the_special_themes_keep_their_promises),
        cmocka_unit_test(the_colour_blind_theme_needs_no_red_against_green),
        cmocka_unit_test(btops_lines_load_as_they_are),
        cmocka_unit_test(every_installed_btop_theme_loads_and_can_be_read),
        cmocka_unit_test(the_users_themes_are_listed_and_go_first),
    };
    config = scratch_create();
    setenv("XDG_CONFIG_HOME", config.text, true);
    const int status = cmocka_run_group_tests(tests, NULL, NULL);
    scratch_remove(&config);
    return status;
}

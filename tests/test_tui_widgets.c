#include "support/check.h"
#include "support/screen.h"
#include "tui/widgets/bars.h"
#include "tui/widgets/box.h"
#include "tui/widgets/plot.h"

TEST(drawing_is_clipped_to_the_part)
{
    const struct canvas canvas = screen_blank(7, 3);
    const struct canvas part = canvas_part(canvas, (struct rect){1, 1, 5, 1});
    canvas_text(part, -1, 0, STYLE_TEXT, "overflowing");
    canvas_repeat(part, -3, 1, 20, STYLE_TEXT, '#');
    canvas_repeat(part, -3, -1, 20, STYLE_TEXT, '#');
    assert_string_equal(screen_show(canvas), "       \n verf… \n       \n");
}

TEST(text_cannot_carry_controls)
{
    const struct canvas canvas = screen_blank(10, 1);
    canvas_text(canvas, 0, 0, STYLE_TEXT, "\033[2J\xc2\x9b\xff\xe0\x80\x9b\né\xe2\x94");
    assert_string_equal(screen_show(canvas), "?[2J????é?\n");
}

TEST(a_box_is_rounded_and_drops_a_note_that_does_not_fit)
{
    const struct canvas canvas = screen_blank(16, 3);
    const struct canvas inside = box_draw(canvas, "Title", "a long note");
    canvas_text(inside, 0, 0, STYLE_TEXT, "text");
    box_footnote(canvas, STYLE_TEXT, "foot");
    assert_string_equal(screen_show(canvas), "╭─ Title ──────╮\n"
                                             "│ text         │\n"
                                             "╰─ foot ───────╯\n");
}

TEST(a_paragraph_wraps_at_spaces_and_marks_a_cut)
{
    const char *const text = "one two three unbreakable end of it";
    const struct canvas canvas = screen_blank(7, 4);
    paragraph_draw(canvas, 0, STYLE_TEXT, text);
    assert_string_equal(screen_show(canvas), "one two\nthree  \nunbreak\nable e…\n");
    assert_int_equal(paragraph_height(text, 7), 6);
    assert_int_equal(paragraph_height("", 7), 0);
}

TEST(axes_have_round_labels_with_units)
{
    struct canvas canvas = screen_blank(40, 2);
    scale_draw(canvas, &(struct scale){2e6, 2.8e6, false, units_duration});
    assert_string_equal(screen_show(canvas), "┬─────────┬─────────┬─────────┬─────────\n"
                                             "2 ms      2.2 ms    2.4 ms    2.6 ms    \n");
    canvas = screen_blank(40, 1);
    scale_draw(canvas, &(struct scale){1e4, 1e8, true, units_duration});
    assert_string_equal(screen_show(canvas), "┴10 us────┴100 us───┴1 ms─────┴10 ms────\n");
}

TEST(a_scale_holds_its_values_and_is_logarithmic_when_they_are_far_apart)
{
    for (int i = 0; i < 400; i++) {
        const double least = 0.3 * pow(1.07, i), most = least * pow(1.2, i % 20);
        const struct scale scale = scale_of_durations(least, most);
        require(scale.low > 0 && scale.low < least && most < scale.high);
        assert_int_equal(scale.logarithmic, most > 4 * least);
    }
}

TEST(a_history_ends_at_the_right_with_gaps_for_missed_readings)
{
    const struct canvas canvas = screen_blank(6, 2);
    bars_history(canvas, (const float[]){0, NAN, 0.75F, 2}, 4, &(struct scale){.high = 1},
                 STYLE_TEXT);
    assert_string_equal(screen_show(canvas), "    ▄█\n┈┈▁┈██\n");
}

TEST(a_target_is_cut_out_of_a_filled_series)
{
    const struct canvas canvas = screen_blank(10, 2);
    const struct trace trace = {.count = 2, .points = {{0, 1, NAN, NAN}, {2, 0, NAN, NAN}}};
    const struct plot plot =
        plot_begin(canvas, 5, plot_seconds(2.3), (struct scale){0, 1, false, units_percent});
    plot_trace(&plot, &trace, STYLE_GOOD, true);
    plot_target(&plot, 0.3, STYLE_TEXT);
    assert_string_equal(screen_show(canvas), "100%┤⣷⣄   \n  0%┤⣭⣭⣭⣤⡀\n");
}

/* Equal counts every 10 ns from 1000 to 2000 ns, in bins of this width. */
static void assert_rebins_flat(float bin_width, double resolution, double tolerance)
{
    static struct histogram_digest digest = {.count = 100};
    for (size_t i = 0; i < digest.count; i++) {
        const float low = 1000 + 10 * (float)i;
        digest.bins[i] = (struct histogram_bin){low, low + bin_width, 70};
    }
    for (int width = 7; width < 300; width++) {
        struct density density;
        density_rebin(&density, &digest, &(struct scale){.low = 900, .high = 2100}, resolution,
                      width);
        double total = 0;
        for (int x = 0; x < width; x++) {
            total += density.samples[x];
            if (x > width / 4 && x < width * 3 / 4)
                assert_near(density.samples[x] * width / (7 * 1200), 1, tolerance);
        }
        assert_near(total, 7000, 1e-6);
    }
}

TEST(rebinning_leaves_no_comb)
{
    assert_rebins_flat(10, 0, 1e-6);
    assert_rebins_flat(2, 10, 1e-6);
    assert_rebins_flat(2, 27, 0.03);
}

TEST(samples_above_the_scale_are_counted)
{
    static const struct histogram_digest digest = {3, {{10, 11, 5}, {30, 31, 2}, {90, 91, 1}}};
    struct density density;
    density_rebin(&density, &digest, &(struct scale){.low = 10, .high = 20}, 0, 10);
    assert_int_equal(density.beyond, 3);
    assert_near(density.samples[0], 5, 1e-9);
    assert_near(density.samples[9], 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drawing_is_clipped_to_the_part),
        cmocka_unit_test(text_cannot_carry_controls),
        cmocka_unit_test(a_box_is_rounded_and_drops_a_note_that_does_not_fit),
        cmocka_unit_test(a_paragraph_wraps_at_spaces_and_marks_a_cut),
        cmocka_unit_test(axes_have_round_labels_with_units),
        cmocka_unit_test(a_scale_holds_its_values_and_is_logarithmic_when_they_are_far_apart),
        cmocka_unit_test(a_history_ends_at_the_right_with_gaps_for_missed_readings),
        cmocka_unit_test(a_target_is_cut_out_of_a_filled_series),
        cmocka_unit_test(rebinning_leaves_no_comb),
        cmocka_unit_test(samples_above_the_scale_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

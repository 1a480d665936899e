/* What every view owes to a window of any size, and to names that come from files. */
#include <unistd.h>

#include "base/sizes.h"
#include "support/check.h"
#include "support/screen.h"
#include "tui/frame/frame.h"

enum { WIDEST = 300, TALLEST = 100 };

/* With two cases finished, where it has so many, and the next under way. */
static struct stage *stage_of_view(size_t index)
{
    struct stage *const stage = stage_open(views[index]->inner[0] ? "--model GPT2" : "--dim 64");
    stage_press(stage, views[index]->key);
    assert_ptr_equal(stage->ui.shown->view, views[index]);
    for (int i = 0; i < 3 && stage->ui.measuring && stage->ui.measuring->queue.running > 0; i++) {
        stage_measure(stage);
        if (i < 2)
            stage_finish(stage);
    }
    return stage;
}

static void assert_laid_out(const struct pane *pane, int width, int height)
{
    struct rect places[MAX_PANELS] = {{0}};
    int shown = 0;
    pane->view->lay_out(pane, (struct rect){0, 0, width, height}, places);
    for (size_t i = 0; i < MAX_PANELS; i++) {
        const struct rect place = places[i];
        if (rect_is_empty(place))
            continue;
        bool is_sound = place.x >= 0 && place.x + place.width <= width && place.y >= 0 &&
                        place.y + place.height <= height;
        for (size_t j = 0; j < i; j++)
            is_sound &= !screen_overlap(place, places[j]);
        if (!is_sound)
            fail_msg("panel %zu of %s is astray at %dx%d", i, pane->view->name, width, height);
        shown++;
    }
    if (shown == 0)
        fail_msg("%s shows nothing at %dx%d", pane->view->name, width, height);
}

TEST(every_view_is_laid_out_at_every_size)
{
    for (size_t i = 0; views[i]; i++) {
        struct stage *const stage = stage_of_view(i);
        for (int width = 1; width <= WIDEST && !*stage->ui.shown->fault.message; width++)
            for (int height = 1; height <= TALLEST; height++)
                assert_laid_out(stage->ui.shown, width, height);
        stage_close(stage);
    }
}

/* Every cell of the window holds a printable glyph, and none around it is touched. */
static void assert_drawn(struct ui *ui, int width, int height, bool ascii)
{
    static struct cell cells[(WIDEST + 2) * (TALLEST + 2)];
    const struct canvas all = {cells, width + 2, width + 2, height + 2, ascii};
    memset(cells, 0, (size_t)all.width * (size_t)all.height * sizeof *cells);
    const struct canvas window = canvas_part(all, (struct rect){1, 1, width, height});
    frame_draw(window, ui);
    for (int y = 0; y < all.height; y++) {
        for (int x = 0; x < all.width; x++) {
            const uint32_t glyph = canvas_at(all, x, y)->glyph;
            const bool prints = (glyph >= ' ' && glyph <= '~') || (!ascii && glyph >= 0xa0);
            if (x > 0 && x <= width && y > 0 && y <= height ? !prints : glyph != 0)
                fail_msg("%s has U+%04X at %d,%d of %dx%d", ui->shown->view->name, (unsigned)glyph,
                         x - 1, y - 1, width, height);
        }
    }
}

static void assert_drawn_at_many_sizes(struct ui *ui)
{
    static const int widths[] = {1, 2, 3, 5, 8, 20, 41, 80}, heights[] = {1, 2, 3, 4, 6, 11, 24};
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        for (size_t j = 0; j < COUNT_OF(heights); j++)
            assert_drawn(ui, widths[i], heights[j], (i + j) % 2);
    assert_drawn(ui, WIDEST, 1, false);
    assert_drawn(ui, 1, TALLEST, false);
    assert_drawn(ui, WIDEST, TALLEST, false);
}

TEST(every_view_is_drawn_at_any_size_under_each_prompt)
{
    static const char *const openers[] = {"",    "=12", "=?\n", "/a", "?",    "o",
                                          "o\n", "e",   "c",    "!",  "\023", "t"};
    for (size_t i = 0; views[i]; i++) {
        struct stage *const stage = stage_of_view(i);
        ui_warn(&stage->ui, "\033]2;title\a \xc2\x9b \x9b \x7f \xe0\x80\x9b \r\n");
        for (size_t j = 0; j < COUNT_OF(openers); j++) {
            stage_type(stage, openers[j]);
            assert_drawn_at_many_sizes(&stage->ui);
            stage_type(stage, "\033\033\033");
        }
        for (stage_press(stage, 'z'); stage->ui.shown->zoomed; stage_press(stage, 'z'))
            assert_drawn_at_many_sizes(&stage->ui);
        assert_false(stage->ui.wants_to_quit);
        stage_close(stage);
    }
}

TEST(f_zooms_to_each_views_text_and_comes_back)
{
    for (size_t i = 0; views[i]; i++) {
        struct stage *const stage = stage_of_view(i);
        int zooms = 0;
        for (stage_press(stage, 'f'); stage->ui.shown->zoomed; stage_press(stage, 'f'), zooms++)
            assert_true(stage->ui.shown->zoomed->is_text);
        assert_in_range(zooms, 1, 3);
        stage_close(stage);
    }
}

TEST(every_kind_of_export_is_saved_or_says_that_it_is_empty)
{
    const struct path folder = scratch_create();
    require(chdir(folder.text) == 0);
    for (size_t i = 0; views[i]; i++) {
        struct stage *const stage = stage_of_view(i);
        for (size_t kind = 0; kind < export_dialog.count(&stage->ui); kind++) {
            stage_press(stage, 'e');
            stage->ui.dialog.row = kind;
            stage_type(stage, "\n");
            if (stage->ui.dialog.kind)
                assert_contains(stage->ui.dialog.fault.message, "nothing to export");
            else
                assert_contains(stage->ui.notice.text, "Saved the");
            stage_type(stage, "\033");
        }
        stage_close(stage);
    }
    require(chdir("/") == 0);
    scratch_remove(&folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_view_is_laid_out_at_every_size),
        cmocka_unit_test(every_view_is_drawn_at_any_size_under_each_prompt),
        cmocka_unit_test(f_zooms_to_each_views_text_and_comes_back),
        cmocka_unit_test(every_kind_of_export_is_saved_or_says_that_it_is_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

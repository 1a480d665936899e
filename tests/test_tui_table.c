#include "base/random.h"
#include "base/sizes.h"
#include "base/text.h"
#include "support/check.h"
#include "support/screen.h"
#include "tui/input.h"
#include "tui/widgets/chart.h"
#include "tui/widgets/table_view.h"

static const struct table_column columns[] = {{"name", 5, 0, .is_text = true},
                                              {"time", 7, 1, .format = units_duration},
                                              {"CV", 5, 2, .format = units_percent}};

static struct table_cell cell_of(const void *context, size_t row, size_t column)
{
    struct table_cell cell = {.value = column == 1 ? ((const double *)context)[row] : 0};
    if (column == 0)
        text_format(cell.text, sizeof cell.text, "row%zu", row);
    if (column == 2)
        cell.value = (double)row / 100;
    return cell;
}

static const double times[] = {3e3, NAN, 1e6, 20, 5e4};
static const struct table source = {columns, COUNT_OF(columns), COUNT_OF(times), cell_of,
                                    .context = times};

TEST(a_table_sorts_scrolls_and_drops_columns)
{
    struct table_view table = {0};
    struct error error;
    require(table_open(&table, source, &error));
    table_press(&table, 's');
    table_press(&table, 's');
    table_press(&table, 'S');
    table_press(&table, INPUT_END);
    const struct canvas canvas = screen_blank(19, 4);
    table_draw(canvas, &table);
    assert_string_equal(screen_show(canvas), "  name     ▾time   \n"
                                             "  row0   3.00 us   \n"
                                             "  row3     20 ns   \n"
                                             "▸ row1         -  ┃\n");
    assert_false(table_click(&table, canvas_hit(canvas, 3, 2)));
    assert_int_equal(table.selected, 3);
    assert_true(table_click(&table, canvas_hit(canvas, 3, 2)));
    table_free(&table);
}

TEST(a_filter_takes_words_and_tests_with_units)
{
    static const struct {
        const char *text;
        unsigned rows;
    } filters[] = {
        {"", 0x1f},          {"ROW3", 0x08},    {"time>=50us", 0x14}, {"time<1ms,cv>0", 0x18},
        {"CV<=2", 0x07},     {"cv>2.5%", 0x18}, {"name!=row1", 0x1d}, {"time=20", 0x08},
        {"time!=20ns", 0x15}};
    struct table_filter filter;
    struct error error;
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        require(table_filter_parse(filters[i].text, &source, &filter, &error));
        for (size_t row = 0; row < COUNT_OF(times); row++)
            assert_int_equal(table_filter_passes(&filter, &source, row),
                             filters[i].rows >> row & 1);
    }
    static const char *const refused[] = {"time > 3", "tiem>3", "time>3parsecs", "name<3",
                                          "a a a a a a a a a"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(table_filter_parse(refused[i], &source, &filter, &error));
}

TEST(placing_one_row_gives_the_order_of_sorting_all)
{
    double values[50] = {0};
    const struct table changing = {columns, COUNT_OF(columns), COUNT_OF(values), cell_of,
                                   .context = values};
    struct table_view placed = {.is_sorted = true, .sort_column = 1};
    struct random random = {1};
    struct error error;
    require(table_filter_parse("time<8", &changing, &placed.filter, &error));
    struct table_view sorted = placed;
    require(table_open(&placed, changing, &error));
    for (int i = 0; i < 500; i++) {
        const size_t row = random_below(&random, COUNT_OF(values));
        values[row] = (double)random_below(&random, 10);
        table_place(&placed, row);
        require(table_open(&sorted, changing, &error) && sorted.count == placed.count);
        assert_memory_equal(placed.order, sorted.order, sorted.count * sizeof *sorted.order);
    }
    table_free(&placed);
    table_free(&sorted);
}

TEST(a_chart_puts_points_where_its_axes_say)
{
    static const struct point points[] = {{1, 10}, {10, 1000}, {100, 100}, {50, NAN}};
    const struct chart chart = {
        {units_count, CHART_FITTED, "n"},
        {units_duration, CHART_FITTED, "Time"},
        .series_count = 1,
        .series = {{"one", STYLE_TEXT, points, COUNT_OF(points), false, 'o'}}};
    const struct canvas canvas = screen_blank(36, 7);
    chart_draw(canvas, &chart);
    assert_string_equal(screen_show(canvas), "╭─ Time, log axis ─────────────────╮\n"
                                             "│    1 us┤        o                │\n"
                                             "│        │                         │\n"
                                             "│  100 ns┤                o one    │\n"
                                             "│        │                         │\n"
                                             "│   10 ns┤o                        │\n"
                                             "╰─────────┴1──────┴10─────┴100─ n ─╯\n");
}

TEST(a_table_made_for_each_frame_sorts_and_keeps_its_total_in_sight)
{
    struct table_view kept = {.has_total = true, .selected = 2};
    size_t order[COUNT_OF(times)];
    const struct canvas canvas = screen_blank(19, 4);
    for (int clicks = 0; clicks < 2; clicks++) {
        const struct table_view table = table_view_sorted(&kept, source, order);
        table_draw(canvas, &table);
        assert_false(table_click(&kept, canvas_hit(canvas, 12, 0)));
    }
    const struct table_view table = table_view_sorted(&kept, source, order);
    canvas_clear(canvas);
    table_draw(canvas, &table);
    assert_string_equal(screen_show(canvas), "  name     ▾time   \n"
                                             "▸ row2   1.00 ms  ┃\n"
                                             "  row0   3.00 us   \n"
                                             "  row4   50.0 us   \n");
    table_click(&kept, canvas_hit(canvas, 12, 0));
    assert_false(kept.is_sorted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_sorts_scrolls_and_drops_columns),
        cmocka_unit_test(a_filter_takes_words_and_tests_with_units),
        cmocka_unit_test(placing_one_row_gives_the_order_of_sorting_all),
        cmocka_unit_test(a_chart_puts_points_where_its_axes_say),
        cmocka_unit_test(a_table_made_for_each_frame_sorts_and_keeps_its_total_in_sight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

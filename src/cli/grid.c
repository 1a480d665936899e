#include "cli/grid.h"

#include <string.h>

#include "advice/remarks.h"
#include "base/text.h"

enum column { IMPL, MEDIAN, P99, GFLOPS, CV, ROOF, SPEEDUP, VERDICT, SAMPLES, KERNEL, COLUMNS };
enum { INDENT = 2, LAST_RANK = 4 };

static const struct {
    const char *heading;
    int least_width; /* so that a sweep's tables line up */
    int rank;        /* a narrow terminal loses the highest first, and never 0 */
    bool is_text;    /* text is set left, and numbers right */
} formats[COLUMNS] = {
    [IMPL] = {"impl", 8, 0, true},
    [MEDIAN] = {"median", 7, 0, false},
    [P99] = {"p99", 8, 0, false},
    [GFLOPS] = {"GFLOP/s", 7, 1, false},
    [CV] = {"CV", 6, 2, false},
    [ROOF] = {" roofline", 12, 0, true},
    [SPEEDUP] = {"speedup, 95% CI", 18, 0, true},
    [VERDICT] = {"verdict", 12, 0, true},
    [SAMPLES] = {"n", 6, 3, false},
    [KERNEL] = {" kernel", 0, LAST_RANK, true},
};

struct line {
    char cells[COLUMNS][KERNEL_NAME_SIZE + 1];
};

static struct quantity speedup_text(struct estimate speedup)
{
    struct quantity text = {""};
    if (!isnan(speedup.value))
        text_format(text.text, sizeof text.text, "%sx", units_ratio(speedup.value).text);
    if (!isnan(speedup.low))
        text_append(text.text, sizeof text.text, " %s-%s", units_ratio(speedup.low).text,
                    units_ratio(speedup.high).text);
    return text;
}

static void set(struct line *line, enum column column, const char *text)
{
    text_copy(line->cells[column], sizeof line->cells[column], text);
}

static void fill(struct line *line, const struct variant_result *row, bool is_baseline)
{
    const struct comparison *const versus = &row->versus[VERSUS_BASELINE];
    const char *const role = is_baseline ? "baseline" : "-";
    set(line, IMPL, row->variant.name);
    set(line, MEDIAN, units_duration(row->ns.median).text);
    set(line, P99, units_duration(row->ns.p99).text);
    set(line, GFLOPS, isnan(row->gflops) ? "-" : units_number(row->gflops).text);
    set(line, CV, units_percent(row->cv).text);
    set(line, ROOF, isnan(row->roof.share) ? "   -" : remark_on_roof(&row->roof).text);
    set(line, SPEEDUP, speedup_text(versus->speedup).text);
    set(line, VERDICT, versus->exists ? verdict_name(versus->verdict) : role);
    set(line, SAMPLES, units_count((double)row->samples).text);
    text_format(line->cells[KERNEL], sizeof line->cells[KERNEL], " %s", row->facts.kernel);
}

/* A column that is left out gets a width of 0. */
static void fit(const struct line *lines, size_t count, int room, int *widths)
{
    int total = INDENT - 1;
    for (enum column column = 0; column < COLUMNS; column++) {
        widths[column] = formats[column].least_width;
        for (size_t i = 0; i < count; i++)
            if ((int)strlen(lines[i].cells[column]) > widths[column])
                widths[column] = (int)strlen(lines[i].cells[column]);
        total += 1 + widths[column];
    }
    for (int rank = LAST_RANK; rank > 0 && total > room; rank--) {
        for (enum column column = 0; column < COLUMNS; column++) {
            if (formats[column].rank == rank) {
                total -= 1 + widths[column];
                widths[column] = 0;
            }
        }
    }
}

static void print_line(FILE *stream, const struct line *line, const int *widths)
{
    char text[sizeof *line] = "";
    for (enum column column = 0; column < COLUMNS; column++)
        if (widths[column] > 0)
            text_append(text, sizeof text, "%*s ",
                        formats[column].is_text ? -widths[column] : widths[column],
                        line->cells[column]);
    fprintf(stream, "%*s%s\n", INDENT, "", text_trim(text));
}

void grid_print(FILE *stream, const struct case_result *result, int width)
{
    struct line lines[1 + MAX_VARIANTS];
    for (enum column column = 0; column < COLUMNS; column++)
        set(&lines[0], column, formats[column].heading);
    for (size_t i = 0; i < result->row_count; i++)
        fill(&lines[1 + i], &result->variants[i], i == 0);
    int widths[COLUMNS];
    fit(lines, 1 + result->row_count, width, widths);

    print_line(stream, &lines[0], widths);
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        if (row->failed)
            fprintf(stream, "%*s%-*s error: %s\n", INDENT, "", widths[IMPL], row->variant.name,
                    row->error.message);
        else
            print_line(stream, &lines[1 + i], widths);
    }
}

#include "features/compare/shown_rows.h"

#include <string.h>

#include "base/sizes.h"

/* Failures may fill the table, but the other outcomes still get their first rows. */
struct shown_rows diff_shown_rows(const struct diff *diff)
{
    struct shown_rows shown = {.count = 0};
    size_t first = 0;
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; first += diff->counts[outcome++]) {
        const bool is_long = outcome == OUTCOME_REGRESSION || diff->count <= MOST_SHOWN;
        for (size_t i = 0;
             i < size_min(diff->counts[outcome], is_long ? MOST_SHOWN : MOST_SHOWN_OF_A_KIND); i++)
            shown.at[shown.count++] = first + i;
    }
    return shown;
}

void footnotes_add(struct footnotes *footnotes, struct remark note)
{
    size_t index = 0;
    while (index < footnotes->count && strcmp(footnotes->notes[index].text, note.text) != 0)
        index++;
    if (*note.text && index == footnotes->count)
        footnotes->notes[footnotes->count++] = note;
    footnotes->numbers[footnotes->row_count++] = *note.text ? index + 1 : 0;
}

struct table_cell footnotes_cell(const struct footnotes *footnotes, size_t row)
{
    return footnotes->numbers[row] ? cell_format("[%zu]", footnotes->numbers[row]) : BLANK_CELL;
}

void footnotes_print(struct printer *printer, const struct footnotes *footnotes, size_t all_rows)
{
    print_gap(printer);
    for (size_t i = 0; i < footnotes->count; i++)
        print_formatted(printer, "[%zu] %s", i + 1, footnotes->notes[i].text);
    if (footnotes->row_count < all_rows)
        print_formatted(printer, "%zu more rows are not shown: --csv and --json have them all.",
                        all_rows - footnotes->row_count);
}

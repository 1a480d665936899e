#include "features/check/report.h"

#include <string.h>

#include "base/sizes.h"
#include "features/check/remarks.h"
#include "report/merge_loss.h"

/* With more modules than this, a report has a row for each kind. */
enum { MOST_LISTED_MODULES = 32 };

enum { MODULE, COUNT, RANK, USED, RMS, SIZE, SURVIVAL, NOISE, VERDICT, FINDING };

static struct quantity format_integer(double value)
{
    return quantity_format("%.0f", value);
}

static struct quantity format_small(double value)
{
    return quantity_format("%.3g", value);
}

static struct quantity format_share(double value)
{
    return quantity_format("%.1f%%", fabs(value) < 0.0005 ? 0 : 100 * value);
}

static struct quantity format_loss(double value)
{
    return quantity_format("%.4f", value);
}

static const struct table_column module_columns[] = {
    [MODULE] = {"module", .is_text = true},
    [COUNT] = {"count", .drop_order = 4, .format = format_integer},
    [RANK] = {"rank", .drop_order = 2},
    [USED] = {"rank used", .drop_order = 2},
    [RMS] = {"update's RMS", .format = format_small},
    [SIZE] = {"size vs W", .drop_order = 1, .format = check_size_text},
    [SURVIVAL] = {"survival", .format = format_share},
    [NOISE] = {"noise", .drop_order = 3, .format = units_number},
    [VERDICT] = {"verdict", .is_text = true},
    [FINDING] = {"finding", .drop_order = 5, .is_text = true},
};

static struct table_cell known(double value)
{
    return isnan(value) ? BLANK_CELL : cell_number(value);
}

static struct table_cell range_cell(size_t least, size_t most)
{
    if (least > most)
        return BLANK_CELL;
    struct table_cell cell =
        least == most ? cell_format("%zu", most) : cell_format("%zu-%zu", least, most);
    cell.value = (double)most;
    return cell;
}

/* A kind has no verdict of its own: it shows that of most of its modules, with any exceptions. */
static struct table_cell verdict_cell(const struct check_row *row)
{
    static const char *const words[MERGE_VERDICT_COUNT] = {"unclear",  "merged",     "not merged",
                                                           "too weak", "too strong", "other base"};
    enum merge_verdict shown = row->verdict;
    size_t judged = 0;
    for (enum merge_verdict i = 0; i < MERGE_VERDICT_COUNT; i++) {
        const bool outranks = shown <= MERGE_MERGED || row->verdicts[i] > row->verdicts[shown];
        judged += row->verdicts[i];
        shown = row->verdict == MERGE_UNKNOWN && row->verdicts[i] > 0 && outranks ? i : shown;
    }
    if (judged == 0)
        return BLANK_CELL;
    const unsigned style = shown == MERGE_MERGED ? STYLE_GOOD : shown ? STYLE_BAD : STYLE_WARNING;
    return cell_styled(
        row->verdict != MERGE_UNKNOWN || row->verdicts[shown] == row->count
            ? cell_text(words[shown])
            : cell_format("%s: %zu of %zu", words[shown], row->verdicts[shown], row->count),
        style);
}

static struct table_cell finding_cell(const struct check_row *row)
{
    const size_t broken = row->flaws[FLAW_NOT_FINITE], zero = row->flaws[FLAW_ZERO];
    if (row->finding)
        return cell_styled(cell_text(row->finding), broken + zero > 0 ? STYLE_BAD : STYLE_WARNING);
    if (broken + zero == 0)
        return BLANK_CELL;
    return cell_styled(cell_format("%s in %zu", broken ? "NaN" : "zero", broken ? broken : zero),
                       STYLE_BAD);
}

static struct table_cell row_cell(const struct adapter_check *check, const struct check_row *row,
                                  size_t column)
{
    static const char prefix[] = "model.";
    const bool has_base = check->total.sums[SUM_BASE] > 0;
    switch (column) {
    case MODULE:
        return cell_text(row->name + (text_starts_with(row->name, prefix) ? strlen(prefix) : 0));
    case COUNT:
        return cell_number((double)row->count);
    case RANK:
        return range_cell(row->least_rank, row->most_rank);
    case USED:
        return range_cell(row->least_used, row->most_used);
    case RMS:
        return has_base ? BLANK_CELL : known(check_row_rms(row));
    case SIZE:
        return known(check_row_relative_size(row));
    case SURVIVAL:
        return known(check_row_survival(row));
    case NOISE:
        return known(check_row_noise(row));
    default:
        return column == VERDICT ? verdict_cell(row) : finding_cell(row);
    }
}

static struct table_cell module_cell(const void *context, size_t row, size_t column)
{
    const struct adapter_check *const check = context;
    return column == COUNT
               ? BLANK_CELL
               : row_cell(check, row < check->module_count ? &check->modules[row] : &check->total,
                          column);
}

static struct table_cell kind_cell(const void *context, size_t row, size_t column)
{
    const struct adapter_check *const check = context;
    return row_cell(check, row < check->kind_count ? &check->kinds[row] : &check->total, column);
}

struct table check_modules_table(const struct adapter_check *check)
{
    return (struct table){module_columns, COUNT_OF(module_columns), check->module_count + 1,
                          module_cell, .context = check};
}

struct table check_kinds_table(const struct adapter_check *check)
{
    return (struct table){module_columns, COUNT_OF(module_columns), check->kind_count + 1,
                          kind_cell, .context = check};
}

static void fill_outputs(const void *context, size_t row, struct table_cell *cells)
{
    static const char *const names[CHECKED_MODELS] = {"base", "base + adapter", "merged"};
    const struct adapter_check *const check = context;
    const struct model_scores *const scores = &check->scores[row];
    cells[0] = cell_text(names[row]);
    cells[1] = cell_number(scores->loss);
    if (row == CHECKED_ADAPTED)
        return;
    cells[2] = cell_number(scores->divergence);
    cells[3] = cell_number(scores->agreement);
}

struct table check_outputs_table(const struct adapter_check *check)
{
    static const struct table_column columns[] = {
        {"model", .is_text = true},
        {"loss", .format = format_loss},
        {"KL from base + adapter", .format = format_small},
        {"same top token", .drop_order = 1, .format = format_share},
    };
    const bool has_merged = *check->merged_name && !*check->merged_not_run.message;
    const size_t rows = has_merged ? CHECKED_MODELS : CHECKED_MERGED;
    return (struct table){columns, COUNT_OF(columns), check->predicted_tokens > 0 ? rows : 0,
                          .fill_row = fill_outputs, .context = check};
}

static struct table_cell kept_cell(double kept)
{
    return cell_styled(cell_number(kept), kept < LEAST_SURVIVAL ? STYLE_BAD : STYLE_TEXT);
}

static void fill_way(const void *context, size_t row, struct table_cell *cells)
{
    const struct adapter_check *const check = context;
    const char *const type = row == TRIED_Q8_FIRST || row == TRIED_Q8 ? "q8_0" : "q4_0";
    if (row == TRIED_16_BITS)
        cells[0] = cell_format("into %s", check_16_bit_type(check));
    else if (row < TRIED_Q8)
        cells[0] = cell_format("into %s, then quantise to %s", check_16_bit_type(check), type);
    else
        cells[0] = cell_format("into weights that are already %s", type);
    cells[1] = kept_cell(check_row_kept(&check->total, (enum tried_way)row));
    cells[2] = kept_cell(check->total.least_kept[row]);
}

struct table check_ways_table(const struct adapter_check *check)
{
    static const struct table_column columns[] = {
        {"way to merge", .is_text = true},
        {"would keep", .format = loss_share_text},
        {"in the worst module", .drop_order = 1, .format = loss_share_text},
    };
    const bool has_rows = check->total.sums[SUM_TRIED] > 0 && !check->adapter.cannot_merge;
    return (struct table){columns, COUNT_OF(columns), has_rows ? TRIED_WAYS : 0,
                          .fill_row = fill_way, .context = check};
}

static void print_part(struct printer *printer, struct table table)
{
    if (table.row_count == 0)
        return;
    print_gap(printer);
    print_table(printer, &table);
}

void check_print(struct printer *printer, const struct adapter_check *check)
{
    const bool is_long = check->module_count > MOST_LISTED_MODULES;
    print_title(printer, "%s", check_title(check).text);
    print_answer(printer, check_answer(check).text);
    for (enum check_topic topic = 0; topic < CHECK_ON_OUTPUTS; topic++)
        print_sentences(printer, check_say(check, topic).text);
    if (check->module_count == 0)
        return;
    print_part(printer, (is_long ? check_kinds_table : check_modules_table)(check));
    print_sentences(printer, check_say(check, CHECK_ON_SIZE).text);
    if (*check->merged_name)
        print_sentences(printer,
                        "Survival is the share of the update that is in the merged "
                        "weights. Noise is the rest of their change, over the update's size.");
    if (is_long)
        print_sentences(printer, "--csv has a row for each module.");
    print_part(printer, check_outputs_table(check));
    print_sentences(printer, check_say(check, CHECK_ON_OUTPUTS).text);
    if (check->total.verdict == MERGE_UNKNOWN || check->total.verdict == MERGE_TOO_WEAK)
        print_part(printer, check_ways_table(check));
    print_sentences(printer, check_say(check, CHECK_ON_WAYS).text);
    print_note(printer, check_say(check, CHECK_ON_GAPS).text);
}

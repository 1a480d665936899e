#include "features/compare/figure_rows.h"

#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/sizes.h"
#include "machine/conditions.h"

static bool has_flag(const struct saved_row *row, const char *flag)
{
    const size_t length = strlen(flag);
    for (const char *at = row->flags; (at = strstr(at, flag)); at += length)
        if ((at == row->flags || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

static void add_flag(struct remark *flags, const struct saved_row *row, const char *flag)
{
    if (has_flag(row, flag))
        SAY(flags, "%s%s", *flags->text ? " " : "", flag);
}

struct remark row_disturbances(const struct saved_row *row)
{
    struct remark flags = {""};
    for (size_t i = 0; i < DISTURBANCE_COUNT; i++)
        add_flag(&flags, row, disturbance_kinds[i].flag);
    return flags;
}

bool figure_rows_add(struct figure_rows *list, const struct saved_row *row, struct error *error)
{
    struct saved_row *const rows = array_make_room(list->rows, list->count, sizeof *row);
    if (!rows)
        return FAIL(error, "out of memory: compare fewer rows at once");
    list->rows = rows;
    rows[list->count++] = *row;
    return true;
}

double column_number(const struct saved_column *column, const struct saved_row *row)
{
    double value;
    memcpy(&value, (const char *)row + column->offset, sizeof value);
    return value;
}

/* Of `flags`, only those that change the work count. */
struct remark column_text(const struct saved_column *column, const struct saved_row *row)
{
    struct remark text = {""};
    if (column->offset == offsetof(struct saved_row, flags)) {
        add_flag(&text, row, "skewed");
        add_flag(&text, row, "fixed_lengths");
    } else if (column->type == SAVED_CACHE) {
        SAY(&text, "%s", cache_mode_names[row->cache]);
    } else if (!saved_column_is_number(column)) {
        SAY(&text, "%s", (const char *)row + column->offset);
    } else if (!isnan(column_number(column, row))) {
        SAY(&text, "%.10g", column_number(column, row));
    }
    return text;
}

int column_order(const struct saved_column *column, const struct saved_row *a,
                 const struct saved_row *b)
{
    if (!saved_column_is_number(column))
        return strcasecmp(column_text(column, a).text, column_text(column, b).text);
    const double left = fmax(column_number(column, a), -(double)INFINITY),
                 right = fmax(column_number(column, b), -(double)INFINITY);
    return (left > right) - (left < right);
}

static bool varies(const struct saved_column *column, const struct figure_rows *list)
{
    for (size_t i = 1; i < list->count; i++)
        if (column_order(column, list->rows, &list->rows[i]) != 0)
            return true;
    return false;
}

struct row_key row_key_of(const struct figure_rows *old, const struct figure_rows *new)
{
    static const struct {
        const char *of_case[MAX_KEY_COLUMNS], *of_setting[MAX_KEY_COLUMNS];
    } names[SAVED_KIND_COUNT] = {
        [SAVED_MODEL] = {{"module", "impl", "in", "out", "count", "rank", "batch", "dtype",
                          "adapter_dtype", "threads", "cache"},
                         {"model", "cpu", "blas", "blas_core"}},
        [SAVED_LOAD] = {{"model", "dtype", "adapter_dtype", "threads", "concurrency", "rate",
                         "adapters", "rank", "prompt_tokens", "output_tokens", "long_requests",
                         "long_prompt_tokens", "long_output_tokens", "page_size", "flags"},
                        {"runtime", "served_adapters", "weights", "isa", "chunk", "cpu"}},
    };
    const enum saved_kind kind = old->rows->kind;
    struct row_key key = {.count = 0};
    for (const char *const *name = names[kind].of_case; *name; name++)
        key.columns[key.count++] = saved_column_find(kind, *name);
    key.case_count = key.count;
    for (const char *const *name = names[kind].of_setting; *name; name++) {
        const struct saved_column *const column = saved_column_find(kind, *name);
        if (varies(column, old) || varies(column, new))
            key.columns[key.count++] = column;
        else
            key.settings[key.setting_count++] = column;
    }
    key.settings[key.setting_count++] = saved_column_find(kind, "version");
    return key;
}

int row_key_order(const struct row_key *key, const struct saved_row *a, const struct saved_row *b)
{
    int order = 0;
    for (size_t i = 0; order == 0 && i < key->count; i++)
        order = column_order(key->columns[i], a, b);
    return order;
}

static int order_rows(const void *left, const void *right, void *key)
{
    const struct saved_row *const a = left, *const b = right;
    const int order = row_key_order(key, a, b);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

static bool is_same_run(const struct saved_row *a, const struct saved_row *b)
{
    const struct saved_schema *const schema = &saved_schemas[a->kind];
    for (const struct saved_column *column = schema->columns;
         column < schema->columns + schema->count; column++)
        if (saved_column_is_number(column) && column_order(column, a, b) != 0)
            return false;
    return true;
}

/* Without this, a file that was concatenated twice would count as two runs that agree exactly. */
static bool is_copy(const struct row_key *key, const struct saved_row *row,
                    const struct saved_row *kept, size_t count)
{
    while (count-- > 0 && row_key_order(key, &kept[count], row) == 0)
        if (is_same_run(&kept[count], row))
            return true;
    return false;
}

void figure_rows_finish(struct figure_rows *list, const struct row_key *key)
{
    qsort_r(list->rows, list->count, sizeof *list->rows, order_rows, &(struct row_key[]){*key});
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!is_copy(key, &list->rows[i], list->rows, kept))
            list->rows[kept++] = list->rows[i];
    list->copies = list->count - kept;
    list->count = kept;
}

struct figure_span figure_rows_find(const struct figure_rows *list, const struct row_key *key,
                                    const struct saved_row *row)
{
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (row_key_order(key, &list->rows[middle], row) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    struct figure_span span = {list->rows + low, 0};
    while (low + span.count < list->count && row_key_order(key, &span.first[span.count], row) == 0)
        span.count++;
    return span;
}

struct remark row_key_describe(const struct row_key *key, const struct saved_row *row,
                               uint32_t shown)
{
    struct remark words = {""};
    for (size_t i = 0; i < key->count; i++) {
        const struct saved_column *const column = key->columns[i];
        const struct remark value = column_text(column, row);
        const bool is_number = saved_column_is_number(column);
        /* What comes before the block's number is the same in every line. */
        const char *const block =
            strcmp(column->name, "module") == 0 ? strstr(value.text, ".N.") : NULL;
        if (shown >> i & 1 && *value.text)
            SAY(&words, "%s%s%s%s", *words.text ? ", " : "", is_number ? column->name : "",
                is_number ? " " : "", block ? block + strlen(".N.") : value.text);
    }
    return words;
}

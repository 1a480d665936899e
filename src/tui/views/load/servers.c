#include "base/text.h"
#include "features/load/remarks.h"
#include "report/wording.h"
#include "tui/format.h"
#include "tui/views/load/load.h"
#include "tui/widgets/box.h"
#include "tui/widgets/table_view.h"

enum column {
    NAME,
    REQUESTS,
    RATE,
    TTFT,
    TTFT_P99,
    ITL,
    ADDED,
    STDDEV,
    ITL_P99,
    ITL_P999,
    PEAK_KV,
    FRAGMENTATION,
    JOULES,
    CLASS,
    COLUMNS
};

static const struct table_column columns[COLUMNS] = {
    [NAME] = {"adapters", 6, 0, .is_text = true},
    [REQUESTS] = {"served", 7, .drop_order = 3},
    [RATE] = {"tokens/s", 5, 0, .format = units_number},
    [TTFT] = {"TTFT p50", 7, 1, .format = units_duration},
    [TTFT_P99] = {"p99", 7, 8, .format = units_duration},
    [ITL] = {"ITL p50", 7, 0, .format = units_duration},
    [ADDED] = {"adds", 7, .drop_order = 1},
    [STDDEV] = {"stddev", 7, 4, .format = units_duration},
    [ITL_P99] = {"ITL p99", 7, 2, .format = units_duration},
    [ITL_P999] = {"p99.9", 7, 6, .format = units_duration},
    [PEAK_KV] = {"peak KV", 8, 7, .format = units_bytes},
    [FRAGMENTATION] = {"fragm.", 5, 9, .format = units_percent},
    [JOULES] = {"J/token", 5, 10, .format = units_number},
    [CLASS] = {"class", 17, 5, .is_text = true},
};

static struct table_cell cell_of(const void *context, size_t server, size_t column)
{
    const struct load_result *const result = context;
    const struct load_row *const row = &result->rows[server];
    const double values[COLUMNS] = {
        [RATE] = row->tokens_per_s,
        [TTFT] = row->first_token.p50,
        [TTFT_P99] = row->first_token.p99,
        [ITL] = row->inter_token.p50,
        [ADDED] = load_shows_cost(result, server) ? row->overhead.value : (double)NAN,
        [STDDEV] = row->inter_token_stddev_ns,
        [ITL_P99] = row->inter_token.p99,
        [ITL_P999] = row->inter_token.p999,
        [PEAK_KV] = row->peak_kv.allocated_bytes,
        [FRAGMENTATION] = row->peak_kv.fragmentation,
        [JOULES] = row->joules_per_token,
        [CLASS] = row->inter_token.p50,
    };
    const struct traffic traffic = load_traffic(&result->spec, server);
    struct table_cell cell = {values[column], .style = STYLE_TEXT};
    if (column == NAME) {
        cell.style = load_style_of(&result->spec, server) | STYLE_BOLD;
        text_copy(cell.text, sizeof cell.text, load_row_name(&result->spec, server).text);
    } else if (column == REQUESTS) {
        text_format(cell.text, sizeof cell.text, "%zu/%zu", row->requests, traffic_count(&traffic));
    } else if (column == ADDED && !isnan(cell.value)) {
        cell.style = row->overhead.low > 0 ? STYLE_WARNING : STYLE_FAINT;
        text_copy(cell.text, sizeof cell.text, change_text(row->overhead).text);
    } else if (column == CLASS && !isnan(cell.value)) {
        text_copy(cell.text, sizeof cell.text, latency_class_name(cell.value));
    }
    return cell;
}

void load_draw_servers(const struct canvas *canvas, const struct pane *pane)
{
    const struct load_result *const result = &load_view_run(pane)->result;
    const size_t count = result->spec.server_count;
    size_t order[MAX_SERVERS];
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    const struct table_view table = {.selected = count, .order = order, .count = count};
    box_draw(canvas, load_title(&result->spec).text, "");
    table_draw_in_box(canvas, &table,
                      &(struct table){columns, COLUMNS, count, cell_of, .context = result});
    if (pane->ui->loads.count == 1)
        return;
    char text[128];
    text_format(text, sizeof text, "load %zu of %zu, %zu at once: [ and ] step",
                load_view_place(pane) + 1, pane->ui->loads.count, result->spec.traffic.concurrency);
    box_footnote(canvas, STYLE_ACCENT, text);
}

#include "features/stress/report.h"

#include "report/remarks.h"

enum { PART, MEAN, MEDIAN, P99, MHZ, CELSIUS, COLUMN_COUNT };

static const struct table_column columns[COLUMN_COUNT] = {
    [PART] = {"", 9, .is_text = true},
    [MEAN] = {"mean", 8, .format = units_duration},
    [MEDIAN] = {"median", 8, .format = units_duration},
    [P99] = {"p99", 8, .format = units_duration},
    [MHZ] = {"MHz", 8, .format = units_number},
    [CELSIUS] = {"temp C", 8, .format = units_number},
};

static void fill_latency(struct table_cell *row, struct period_latency ns)
{
    row[MEAN] = cell_number((double)ns.mean);
    row[MEDIAN] = cell_number((double)ns.p50);
    row[P99] = cell_number((double)ns.p99);
}

static void fill_tenth(const void *timeline, size_t index, struct table_cell *row)
{
    const struct period *const period = &((const struct timeline *)timeline)->periods[index];
    row[PART] = cell_format("to %s", units_duration((double)period->seconds * NS_PER_S).text);
    fill_latency(row, period->ns[0]);
    row[MHZ] = cell_number((double)period->mhz);
    row[CELSIUS] = cell_number((double)period->celsius);
}

static void fill_side(const void *source, size_t index, struct table_cell *row)
{
    const struct stress_verdict *const verdict = source;
    row[PART] = cell_text(index == 0 ? "calm" : "contested");
    fill_latency(row, index == 0 ? verdict->before : verdict->after);
}

void stress_print(struct printer *printer, const struct case_result *result,
                  const struct stress_verdict *verdict, size_t cpus)
{
    struct remark answer = {""};
    if (verdict->test == STRESS_SUSTAINED)
        SAY(&answer, "Sustained for %s", units_duration((double)result->elapsed_ns).text);
    else if (verdict->test == STRESS_MEMORY)
        SAY(&answer, "Memory pressure from a thread that streams past the cache");
    else
        SAY(&answer, "Saturation, with %zu of %zu CPUs kept busy",
            stressors_count(result->rules.stressor_kind, cpus), cpus);
    SAY(&answer, ": %s.", grade_name(verdict->grade));
    print_title(printer, "%s on %s", result->variants[0].variant.name,
                case_title(result->workload, &result->problem).text);
    print_answer(printer, answer.text);
    print_sentences(printer, verdict->reason.text);

    if (verdict->test == STRESS_SUSTAINED && result->timeline.count > 0)
        print_table(printer, &(struct table){columns, COLUMN_COUNT, result->timeline.count,
                                             .fill_row = fill_tenth, .context = &result->timeline});
    else if (!isnan(verdict->before.mean))
        print_table(printer, &(struct table){columns, COLUMN_COUNT, 2, .fill_row = fill_side,
                                             .context = verdict});
    print_sentences(printer, verdict->cause.text);
    print_sentences(printer, stress_shares_a_cpu(result, cpus)
                                 ? "The kernel had to share a CPU with the background load."
                                 : remark_on_disturbance(result).text);
}

static void add_part(struct record *record, const struct stress_rows *rows, size_t row)
{
    const struct case_result *const result = rows->measured.result;
    struct period period = {(float)result->elapsed_ns / NS_PER_S, (float)result->conditions.temp_c,
                            (float)result->conditions.mean_mhz,
                            .ns = {row == 0 ? rows->verdict.before : rows->verdict.after}};
    struct quantity part = {""};
    if (rows->verdict.test != STRESS_SUSTAINED) {
        SAY(&part, "%s", row == 0 ? "calm" : "contested");
    } else if (row < result->timeline.count) {
        period = result->timeline.periods[row];
        SAY(&part, "tenth %zu", row + 1);
    }
    record_text(record, "part", part.text);
    record_real(record, "seconds", (double)period.seconds);
    record_real(record, "mean_ns", (double)period.ns[0].mean);
    record_real(record, "median_ns", (double)period.ns[0].p50);
    record_real(record, "p99_ns", (double)period.ns[0].p99);
    record_real(record, "mhz", (double)period.mhz);
    record_real(record, "temp_c", (double)period.celsius);
}

static void fill(const void *source, size_t row, struct record *record)
{
    const struct stress_rows *const rows = source;
    const struct stress_verdict *const verdict = &rows->verdict;
    columns_add_case(record, rows->measured.result, 0);
    record_text(record, "test", stress_test_names[verdict->test]);
    add_part(record, rows, row);
    record_real(record, "throughput_change_pct", 100 * verdict->throughput.value);
    record_real(record, "throughput_change_low_pct", 100 * verdict->throughput.low);
    record_real(record, "throughput_change_high_pct", 100 * verdict->throughput.high);
    record_real(record, "p99_change_pct", 100 * verdict->p99);
    record_text(record, "outcome", grade_name(verdict->grade));
    record_text(record, "reason", verdict->reason.text);
    columns_add_machine(record, rows->measured.facts);
}

struct records stress_columns_of(const struct stress_rows *rows)
{
    const size_t tenths = rows->measured.result->timeline.count;
    return (struct records){rows->verdict.test == STRESS_SUSTAINED ? tenths + (tenths == 0) : 2,
                            fill, rows};
}

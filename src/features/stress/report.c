#include "features/stress/report.h"

#include "report/print.h"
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

void stress_print(FILE *stream, const struct case_result *result,
                  const struct stress_verdict *verdict, size_t cpus)
{
    fprintf(stream, "\n%s on %s\n", result->variants[0].variant.name,
            case_title(result->workload, &result->problem).text);
    if (verdict->test == STRESS_SUSTAINED)
        fprintf(stream, "Sustained for %s", units_duration((double)result->elapsed_ns).text);
    else if (verdict->test == STRESS_MEMORY)
        fputs("Memory pressure from a thread that streams past the cache", stream);
    else
        fprintf(stream, "Saturation, with %zu of %zu CPUs kept busy",
                antagonists_count(result->rules.antagonism, cpus), cpus);
    fprintf(stream, ": %s\n", grade_name(verdict->grade));

    if (verdict->test == STRESS_SUSTAINED && result->timeline.count > 0)
        print_table(stream, &(struct table){columns, COLUMN_COUNT, result->timeline.count,
                                            .fill_row = fill_tenth, .context = &result->timeline});
    else if (!isnan(verdict->before.mean))
        print_table(stream, &(struct table){columns, COLUMN_COUNT, 2, .fill_row = fill_side,
                                            .context = verdict});
    print_sentences(stream, verdict->reason);
    print_sentences(stream, verdict->cause);
    print_sentences(stream, stress_shares_a_cpu(result, cpus)
                                ? "The kernel had to share a CPU with the background load."
                                : remark_on_disturbance(result).text);
}

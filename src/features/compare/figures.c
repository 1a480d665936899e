#include "features/compare/figures.h"

/*
 * The paired intervals allow for repeated looks at the data, so each end is about three standard
 * errors away.
 */
#define ERRORS_TO_AN_END 3

/* The farther end counts as at most this many times the nearer one's distance, plus LEAST_REACH. */
#define MOST_LOPSIDED 1.5
#define LEAST_REACH 0.03

/*
 * The gaps between tokens are long wherever a step also reads a prompt. That is the schedule, and
 * no noise, so only this much of their spread counts: for a median, and for a mean.
 */
#define MOST_MEDIAN_SPREAD 0.2
#define MOST_MEAN_SPREAD 0.5

/* An export has no spread of the times to the first token, so this one is assumed. */
#define FIRST_TOKEN_SPREAD 0.3

/* Another task may take a time slice, and too briefly for the run to be flagged. */
#define TIME_SLICE_MS 4.0

/* A few such slices can be most of a shorter run, which says little of a mean or a wait. */
#define LEAST_MS_FOR_MEANS 100
#define BRIEF_MEAN_ERROR 1.0

/*
 * A median ignores them, but a run of a few slices catches the machine in only one of its states.
 */
#define MOST_BRIEF_ERROR 0.08

/*
 * An interval of few rounds ends at the extreme ones. One interruption throws an end far out, but
 * hardly moves the median, so the nearer end counts.
 */
static double error_within(double value, double low, double high)
{
    const double down = log(value / low), up = log(high / value);
    return high > low ? fmin(fmax(down, up), MOST_LOPSIDED * fmin(down, up) + LEAST_REACH) /
                            ERRORS_TO_AN_END
                      : (double)NAN;
}

static struct figure_reading read_overhead(const struct saved_row *row)
{
    const struct estimate percent = row->overhead_pct;
    const bool has_adapter = row->adapters != 0 && row->model.arithmetic_pct != 0;
    return (struct figure_reading){
        has_adapter ? percent.value / 100 : (double)NAN,
        error_within(100 + percent.value, 100 + percent.low, 100 + percent.high),
        fmax(row->rounds, PAIRED_MIN_ROUNDS) - 1};
}

/*
 * A step's time is the base's plus the overhead, which cannot be too high by more than its own
 * size. In an export without the base's interval, the overhead's shows how noisy the rounds were.
 */
static struct figure_reading read_step_time(const struct saved_row *row)
{
    const struct estimate base = row->model.base_ns;
    const struct figure_reading overhead = read_overhead(row);
    const double of_base =
        isnan(base.low) ? overhead.error : error_within(base.value, base.low, base.high);
    const double of_overhead = fmin(overhead.error, fabs(log1p(overhead.value)) / ERRORS_TO_AN_END);
    return (struct figure_reading){row->model.adapted_ns, hypot(of_base, fmax(of_overhead, 0)),
                                   PAIRED_MIN_ROUNDS - 1};
}

/* Allows for one stall, in a figure that rests on so many milliseconds. */
static struct figure_reading with_stall(const struct saved_row *row, struct figure_reading reading,
                                        double stall_ms, double ms)
{
    const double error = hypot(reading.error, fmax(log1p(stall_ms / ms), 0) / ERRORS_TO_AN_END);
    reading.error =
        1000 * row->load.seconds < LEAST_MS_FOR_MEANS ? hypot(error, BRIEF_MEAN_ERROR) : error;
    return reading;
}

/* The requests of a batch get their tokens together, so only steps count as independent. */
static struct figure_reading over_steps(const struct saved_row *row, double value,
                                        double most_spread)
{
    const struct saved_load *const load = &row->load;
    const double steps = load->itl_samples / fmax(1, fmin(load->concurrency, load->requests));
    const double spread = fmin(load->itl_stddev_ms / load->itl_mean_ms, most_spread);
    return (struct figure_reading){
        value, steps >= PAIRED_MIN_ROUNDS ? spread / sqrt(steps) : (double)NAN, steps - 1};
}

static struct figure_reading over_requests(const struct saved_row *row, double value)
{
    const double requests = row->load.requests;
    const double error = requests >= 2 ? FIRST_TOKEN_SPREAD / sqrt(requests) : (double)NAN;
    return with_stall(row, (struct figure_reading){value, error, requests - 1}, TIME_SLICE_MS,
                      row->load.ttft_p50_ms);
}

static struct figure_reading read_itl(const struct saved_row *row)
{
    struct figure_reading reading = over_steps(row, 1e6 * row->load.itl_p50_ms, MOST_MEDIAN_SPREAD);
    const double brevity = fmax(TIME_SLICE_MS / (1000 * row->load.seconds), 0);
    reading.error = hypot(reading.error, fmin(brevity, MOST_BRIEF_ERROR));
    return reading;
}

static struct figure_reading read_itl_p99(const struct saved_row *row)
{
    return (struct figure_reading){1e6 * row->load.itl_p99_ms, NAN, NAN};
}

static struct figure_reading read_ttft(const struct saved_row *row)
{
    return over_requests(row, 1e6 * row->load.ttft_p50_ms);
}

/* The longest gap may have been a stall, without which the run would have been shorter. */
static struct figure_reading read_rate(const struct saved_row *row)
{
    const struct saved_load *const load = &row->load;
    const double longest_ms = fmax(load->itl_max_ms, 0);
    return with_stall(row, over_steps(row, load->tokens_per_s, MOST_MEAN_SPREAD),
                      fmax(longest_ms, TIME_SLICE_MS), fabs(1000 * load->seconds - longest_ms));
}

static struct figure_reading read_prompt_rate(const struct saved_row *row)
{
    return over_requests(row, row->load.prompt_tokens_per_s);
}

static struct figure_reading read_prompt_overhead(const struct saved_row *row)
{
    const struct estimate percent = row->load.prompt_overhead_pct;
    return (struct figure_reading){
        percent.value / 100,
        error_within(100 + percent.value, 100 + percent.low, 100 + percent.high),
        PAIRED_MIN_ROUNDS - 1};
}

/* An export without the column is from a build whose requests could not fail one by one. */
static struct figure_reading read_failures(const struct saved_row *row)
{
    return (struct figure_reading){fmax(row->load.failed_requests, 0), NAN, NAN};
}

const struct judged_figure *figures_of(enum saved_kind kind)
{
    static const struct judged_figure of_model[] = {
        {"time", "time", UNIT_TIME, .read = read_step_time},
        {"overhead", "overhead", UNIT_OVERHEAD, .read = read_overhead},
        {.name = NULL},
    };
    static const struct judged_figure of_load[] = {
        {"itl_p50", "ITL p50", UNIT_TIME, .read = read_itl},
        {"itl_p99", "ITL p99", UNIT_TIME, .is_optional = true, read_itl_p99},
        {"ttft_p50", "TTFT p50", UNIT_TIME, .read = read_ttft},
        {"tokens_per_s", "tokens/s", UNIT_RATE, .read = read_rate},
        {"overhead", "overhead", UNIT_OVERHEAD, .read = read_overhead},
        {"prompt_tokens_per_s", "prompt tokens/s", UNIT_RATE, .read = read_prompt_rate},
        {"prompt_overhead", "prompt overhead", UNIT_OVERHEAD, .is_optional = true,
         read_prompt_overhead},
        {"failed_requests", "failed requests", UNIT_FAILURES, .read = read_failures},
        {.name = NULL},
    };
    return kind == SAVED_MODEL ? of_model : of_load;
}

double figure_cost(const struct judged_figure *figure, double value)
{
    return figure->unit == UNIT_TIME   ? log(value)
           : figure->unit == UNIT_RATE ? -log(value)
                                       : log1p(value);
}

double figure_from_cost(const struct judged_figure *figure, double cost)
{
    return figure->unit == UNIT_TIME   ? exp(cost)
           : figure->unit == UNIT_RATE ? exp(-cost)
                                       : expm1(cost);
}

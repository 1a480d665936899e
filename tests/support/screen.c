#include "support/screen.h"

#include "base/random.h"
#include "base/text.h"
#include "support/check.h"
#include "tui/actions.h"
#include "tui/views/views.h"

enum { SAMPLES = 560, ROUNDS = 50, CPUS = 6 };

struct stage *stage_open(const char *arguments)
{
    char line[256], *words[16];
    int count = 0;
    text_copy(line, sizeof line, arguments);
    for (char *word = strtok(line, " "); word; word = strtok(NULL, " "))
        words[count++] = word;

    struct stage *const stage = calloc(1, sizeof *stage);
    require(stage);
    struct error error;
    require(options_parse(FOR_UI, count, words, &stage->options, &error));
    stage->facts = (struct device_facts){
        .processor = "Test CPU", .blas = "OpenBLAS 0.3.21", .blas_core = "Haswell"};
    ui_init(&stage->ui, &stage->options, &stage->facts, CPUS);
    ui_begin_case(&stage->ui, &stage->spec);
    stage->ui.machine = (struct machine_readings){
        .temperature = {.value = NAN, .source = "no CPU sensor"},
        .steal = {.value = 0.012, .history_count = 2, .history = {0.04F, 0.012F}},
        .pressure = {.value = 0.25, .history_count = 1, .history = {0.25F}},
    };
    return stage;
}

void stage_close(struct stage *stage)
{
    options_free(&stage->options);
    canvas_free(&stage->canvas);
    free(stage);
}

static struct estimate within(double value, double spread)
{
    return (struct estimate){value, value / (1 + spread), value * (1 + spread)};
}

static void make_plots(struct variant_plots *plots, double ns, double speedup)
{
    struct histogram *const histogram = calloc(1, sizeof *histogram);
    require(histogram);
    struct random random = {1};
    for (int i = 0; i < SAMPLES; i++)
        histogram_add(histogram,
                      ns * (0.98 + 0.02 * (random_unit(&random) + random_unit(&random))));
    histogram_digest(histogram, &plots->histogram);
    free(histogram);
    for (int round = 1; round <= ROUNDS; round++) {
        const double seconds = 5.0 * round / ROUNDS;
        trace_add(&plots->cv, seconds, (struct estimate){0.9 / round, NAN, NAN});
        trace_add(&plots->speedup, seconds, within(speedup, 0.5 / round));
        trace_add(&plots->latency, seconds, within(ns, 0.02));
    }
}

static struct variant_facts facts_of(const char *name, enum dtype dtype)
{
    const bool is_plain = dtype == DTYPE_F32 || strcmp(name, "openblas") == 0;
    return (struct variant_facts){.kernel = "avx2 4x16",
                                  .dtype = is_plain ? DTYPE_F32 : dtype,
                                  .parameters = strcmp(name, "merged") == 0 ? 0 : 131072,
                                  .flops = 1e8,
                                  .weight_bytes = 524288,
                                  .rounding_error = is_plain ? (double)NAN : 0.004};
}

static void make_variant(struct variant_result *variant, double ns, double speedup)
{
    variant->roof = (struct roof){BOUND_MEMORY, "RAM", .share = 0.87};
    variant->rel_error = 3e-7;
    variant->samples = SAMPLES;
    variant->calls_per_sample = 1;
    variant->ns = (struct latency){.median = ns,
                                   .min = 0.98 * ns,
                                   .max = 1.02 * ns,
                                   .p95 = 1.01 * ns,
                                   .p99 = 1.017 * ns,
                                   .p999 = NAN,
                                   .round = within(ns, 0.002)};
    variant->gflops = variant->facts.flops / ns;
    variant->overhead = within(0.043, 0.1);
    variant->cv = 0.016;
    variant->window_cv = 0.018;
    variant->cv_streak = 2;
    const struct estimate estimate = within(speedup, 0.01);
    variant->versus[VERSUS_UNFUSED].speedup = estimate;
    variant->versus[VERSUS_UNFUSED].exists = variant->variant.implementation->unfused;
    if (speedup != 1)
        variant->versus[VERSUS_BASELINE] =
            (struct comparison){true, 0, estimate, paired_verdict(estimate)};
}

void stage_measure(struct stage *stage)
{
    struct snapshot *const snapshot = &stage->ui.snapshot;
    struct case_result *const result = &snapshot->result;
    result->phase = PHASE_SAMPLING;
    result->sampled_ns = 5 * NS_PER_S;
    result->rounds = ROUNDS;
    result->clock_cost_ns = 30;
    result->cpu = 3;
    for (size_t i = 0; i < result->variant_count; i++) {
        const double speedup = 1 + (double)i / 10;
        result->variants[i].facts =
            facts_of(result->variants[i].variant.name, result->problem.dtype);
        make_variant(&result->variants[i], 2e6 / speedup, speedup);
        make_plots(&snapshot->plots[i], 2e6 / speedup, speedup);
    }
}

enum request stage_type(struct stage *stage, const char *keys)
{
    enum request request = REQUEST_NOTHING;
    for (; *keys; keys++) {
        request = actions_press(&stage->ui, (unsigned char)*keys);
        if (request == REQUEST_RUN)
            ui_begin_case(&stage->ui, &stage->spec);
    }
    return request;
}

const char *screen_text(const struct canvas *canvas, char *text)
{
    char *end = text;
    for (int y = 0; y < canvas->height; y++, *end++ = '\n') {
        for (int x = 0; x < canvas->width; x++) {
            const uint32_t glyph = canvas_at(canvas, x, y)->glyph;
            if (glyph >= 0x800) {
                *end++ = (char)(0xe0 | glyph >> 12);
                *end++ = (char)(0x80 | (glyph >> 6 & 0x3f));
            } else if (glyph >= 0x80) {
                *end++ = (char)(0xc0 | glyph >> 6);
            }
            *end++ = (char)(glyph < 0x80 ? glyph : 0x80 | (glyph & 0x3f));
        }
    }
    *end = '\0';
    return text;
}

const char *stage_draw(struct stage *stage, int width, int height, bool ascii)
{
    struct error error;
    canvas_free(&stage->canvas);
    require(canvas_create(&stage->canvas, width, height, ascii, &error));
    view_live(&stage->canvas, &stage->ui);
    return screen_text(&stage->canvas, stage->text);
}

#include "support/screen.h"

#include "base/random.h"
#include "base/text.h"
#include "support/check.h"
#include "tui/actions.h"
#include "tui/frame/frame.h"

enum { SAMPLES = 560, ROUNDS = 50, CPUS = 6 };

static bool prepare(void *context, const struct options *common, const struct options *own,
                    struct error *error)
{
    (void)context, (void)common;
    return !own || own->engine.threads <= CPUS || FAIL(error, "there are %d CPUs", CPUS);
}

static void abandon(void *context, struct pane *pane)
{
    struct ui *const ui = context;
    case_queue_abandon(&pane->queue);
    if (ui->measuring == pane) {
        ui->measuring = NULL;
        ui->paused = false;
    }
}

static bool follow(struct stage *stage)
{
    struct ui *const ui = &stage->ui;
    struct pane *const pane = ui_pane_to_measure(ui);
    if (ui->measuring && ui->measuring != pane)
        abandon(ui, ui->measuring);
    ui->measuring = pane;
    if (!pane || pane->queue.running > 0)
        return false;
    pane->facts = *ui->facts;
    return case_queue_begin(&pane->queue, &stage->spec);
}

static void open_stores(struct stage *stage)
{
    stage->state_home = scratch_create();
    setenv("XDG_STATE_HOME", stage->state_home.text, 1);
    const struct topology topology = {.processor = "Test CPU"};
    stage->ui.fusion_store = fusion_store_for(&topology, ui_listener(&stage->ui));
    stage->ui.tuning_store = tuning_store_for(&topology, ui_listener(&stage->ui));
}

struct stage *stage_open(const char *arguments)
{
    struct stage *const stage = calloc(1, sizeof *stage);
    require(stage);
    int count = 0;
    text_copy(stage->arguments, sizeof stage->arguments, arguments);
    for (char *word = strtok(stage->arguments, " "); word; word = strtok(NULL, " "))
        stage->words[count++] = word;

    struct error error;
    struct words words;
    require(words_gather(FOR_UI, count, stage->words, &words, &error));
    require(options_from_words(FOR_UI, &words, &stage->ui.cache, &stage->options, &error));
    stage->facts = (struct device_facts){
        .processor = "Test CPU", .blas = "OpenBLAS 0.3.21", .blas_core = "Haswell"};
    stage->ui.options = &stage->options;
    stage->ui.facts = &stage->facts;
    stage->ui.cpus = CPUS;
    stage->ui.backend = (struct ui_backend){&stage->ui, prepare, abandon};
    open_stores(stage);
    require(ui_open(&stage->ui, &error));
    follow(stage);
    stage->ui.machine = (struct machine_readings){
        .temperature = {.value = NAN, .source = "no CPU sensor"},
        .frequency = {.value = NAN},
        .power = {.value = NAN},
        .steal = {.value = 0.012, .history_count = 2, .history = {0.04F, 0.012F}},
        .pressure = {.value = 0.25, .history_count = 1, .history = {0.25F}},
    };
    return stage;
}

void stage_close(struct stage *stage)
{
    ui_close(&stage->ui);
    fusion_store_free(&stage->ui.fusion_store);
    tunings_free(&stage->ui.tuning_store.tunings);
    scratch_remove(&stage->state_home);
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
    *plots = (struct variant_plots){0};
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
        trace_add(&plots->leading, seconds, within(speedup, 0.5 / round));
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
                                   .round = within(ns, 0.002),
                                   .repeats = within(ns, 0.002)};
    variant->gflops = variant->facts.flops / ns;
    variant->overhead = within(0.043, 0.1);
    const struct estimate over_base = {1 / 1.043, 1 / 1.0473, 1 / 1.0391};
    variant->versus[VERSUS_BASE] =
        (struct comparison){variant->variant.base, .speedup = over_base, .rounds = over_base};
    variant->cv = 0.016;
    variant->window_cv = 0.018;
    variant->cv_streak = 2;
    const struct estimate estimate = within(speedup, 0.01);
    variant->versus[VERSUS_UNFUSED].speedup = estimate;
    variant->versus[VERSUS_UNFUSED].exists = variant->variant.unfused;
    if (speedup != 1)
        variant->versus[VERSUS_BASELINE] =
            (struct comparison){true, 0, estimate, paired_verdict(estimate), .rounds = estimate};
}

static double speedup_of(size_t row)
{
    return 1 + (double)row / 10;
}

void stage_fill(struct case_result *result, double baseline_ns)
{
    result->phase = PHASE_SAMPLING;
    result->sampled_ns = 5 * NS_PER_S;
    result->rounds = ROUNDS;
    result->clock_cost_ns = 30;
    result->cpu = 3;
    for (size_t i = 0; i < result->variant_count; i++) {
        result->variants[i].facts =
            facts_of(result->variants[i].variant.name, result->problem.dtype);
        make_variant(&result->variants[i], baseline_ns / speedup_of(i), speedup_of(i));
        result->variants[i].rows_per_s =
            1e9 * (double)result->problem.batch / result->variants[i].ns.median;
    }
}

void stage_measure(struct stage *stage)
{
    struct snapshot *const snapshot = &stage->ui.measuring->snapshot;
    stage_fill(&snapshot->result, 2e6);
    for (size_t i = 0; i < snapshot->result.variant_count; i++)
        make_plots(&snapshot->plots[i], 2e6 / speedup_of(i), speedup_of(i));
}

bool stage_finish(struct stage *stage)
{
    struct case_result *const result = &stage->ui.measuring->snapshot.result;
    result->phase = PHASE_DONE;
    if (result->stop == STOP_RUNNING)
        result->stop = STOP_PRECISE;
    stage->ui.measuring->queue.spent_ns += result->sampled_ns;
    case_queue_end(&stage->ui.measuring->queue, result);
    ui_log_problems(&stage->ui, result);
    return follow(stage);
}

bool stage_press(struct stage *stage, int key)
{
    actions_press(&stage->ui, key);
    return follow(stage);
}

bool stage_type(struct stage *stage, const char *keys)
{
    bool has_begun = false;
    for (; *keys; keys++)
        has_begun = stage_press(stage, (unsigned char)*keys);
    return has_begun;
}

bool stage_hit(struct stage *stage, struct hit hit)
{
    actions_click(&stage->ui, hit);
    return follow(stage);
}

static bool has_text_at(struct canvas canvas, int x, int y, const char *text)
{
    while (*text && x < canvas.width && canvas_at(canvas, x++, y)->glyph == (uint32_t)*text)
        text++;
    return !*text;
}

bool stage_click(struct stage *stage, const char *text)
{
    const struct canvas canvas = stage->canvas;
    int cell = 0;
    while (cell < canvas.width * canvas.height &&
           !has_text_at(canvas, cell % canvas.width, cell / canvas.width, text))
        cell++;
    if (cell == canvas.width * canvas.height)
        fail_msg("\"%s\" is missing from:\n%s", text, stage->text);
    const bool has_begun =
        stage_hit(stage, canvas_hit(canvas, cell % canvas.width, cell / canvas.width));
    stage_draw(stage, canvas.width, canvas.height, canvas.ascii);
    return has_begun;
}

/* `text` takes up to three bytes a cell, one a row, and one more. */
static const char *screen_text(struct canvas canvas, char *text)
{
    char *end = text;
    for (int y = 0; y < canvas.height; y++, *end++ = '\n') {
        for (int x = 0; x < canvas.width; x++) {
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
    frame_draw(stage->canvas, &stage->ui);
    return screen_text(stage->canvas, stage->text);
}

const char *stage_command(struct stage *stage)
{
    stage_type(stage, "c");
    stage_draw(stage, 200, 55, false);
    stage_type(stage, "\033");
    return stage->text;
}

void stage_assert_shows(struct stage *stage, const char *text)
{
    assert_contains(stage_draw(stage, 80, 24, false), text);
    assert_contains(stage_draw(stage, 120, 36, false), text);
    assert_contains(stage_draw(stage, 200, 55, false), text);
}

bool screen_overlap(struct rect a, struct rect b)
{
    return !rect_is_empty(b) && a.x < b.x + b.width && b.x < a.x + a.width &&
           a.y < b.y + b.height && b.y < a.y + a.height;
}

void screen_assert_tiles(const struct rect *panels, int count, int width, int height)
{
    int area = 0;
    for (int i = 0; i < count; i++) {
        const struct rect panel = panels[i];
        if (rect_is_empty(panel))
            continue;
        require(panel.x >= 0 && panel.x + panel.width <= width);
        require(panel.y >= 0 && panel.y + panel.height <= height);
        for (int j = 0; j < i; j++)
            require(!screen_overlap(panel, panels[j]));
        area += panel.width * panel.height;
    }
    assert_int_equal(area, width * height);
}

struct canvas screen_blank(int width, int height)
{
    static struct cell cells[1024];
    const struct canvas canvas = {cells, width, width, height, false};
    canvas_clear(canvas);
    return canvas;
}

const char *screen_show(struct canvas canvas)
{
    static char text[4096];
    return screen_text(canvas, text);
}

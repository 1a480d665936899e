/* What the tuner is doing now, or would do. */
#include <inttypes.h>

#include "base/text.h"
#include "report/wording.h"
#include "tui/views/tune/tune.h"
#include "tui/widgets/box.h"
#include "tui/widgets/interval.h"

#define LEAST_SHOWN (-0.2)

enum { LEAST_NAME_WIDTH = 9, FIGURE_WIDTH = 8 };

struct candidates {
    size_t count;
    struct {
        const char *name;
        struct estimate gain;
        bool has_failed;
    } list[MAX_KNOB_VALUES + MAX_KNOBS];
    double mark;
};

struct estimate tune_running_gain(const struct pane *pane, size_t row)
{
    const struct case_result *const result = &pane->snapshot.result;
    return pane->queue.running > 0 && result->rounds >= PAIRED_MIN_ROUNDS
               ? tuner_gain_of(&result->variants[row])
               : UNKNOWN_ESTIMATE;
}

/* The first row of the case is the baseline, so candidates start at the second. */
static void add_candidate(struct candidates *candidates, const struct pane *pane, const char *name)
{
    const size_t row = 1 + candidates->count;
    candidates->list[candidates->count].name = name;
    candidates->list[candidates->count].gain = tune_running_gain(pane, row);
    candidates->list[candidates->count++].has_failed =
        pane->queue.running > 0 && pane->snapshot.result.variants[row].failed;
}

static void draw_candidates(struct canvas area, const struct candidates *candidates)
{
    double least = -candidates->mark, most = 2 * candidates->mark;
    int name_width = LEAST_NAME_WIDTH;
    for (size_t i = 0; i < candidates->count; i++) {
        name_width = int_max(name_width, canvas_text_width(candidates->list[i].name));
        least = fmin(least, candidates->list[i].gain.value);
        most = fmax(most, 1.2 * candidates->list[i].gain.value);
    }
    const struct scale scale = interval_scale(fmax(least, LEAST_SHOWN), most, 0.1);
    const int x = name_width + FIGURE_WIDTH + 1;
    for (int y = 0; y < (int)candidates->count; y++) {
        const struct estimate gain = candidates->list[y].gain;
        const unsigned style = interval_style(gain, candidates->mark);
        const struct canvas gauge = canvas_part(area, (struct rect){x, y, area.width, 1});
        canvas_text(area, 0, y, STYLE_BOLD, candidates->list[y].name);
        if (candidates->list[y].has_failed)
            canvas_text_right(area, x - 1, y, STYLE_BAD, "failed");
        else if (!isnan(gain.value))
            canvas_text_right(area, x - 1, y, style, change_text(gain).text);
        interval_draw(gauge, &scale, gain, candidates->mark, style);
    }
    const struct canvas axis =
        canvas_part(area, (struct rect){x, (int)candidates->count, area.width, 1});
    if (axis.width > 0)
        scale_draw(axis, &scale);
}

/* Lists the knobs in the order that they are tried, as many as fit. */
static void draw_turns(struct canvas row, const struct search *search)
{
    int x = 0;
    for (size_t i = search->next_knob - (search->next_knob > 0); search->order[i]; i++) {
        const char *const name = search->order[i]->name;
        if (x + canvas_text_width(name) > row.width)
            break;
        x = canvas_text(row, x, 0, i + 1 == search->next_knob ? STYLE_ACCENT : STYLE_FAINT, name);
        if (search->order[i + 1] && x + 3 <= row.width)
            x = canvas_text(row, x, 0, STYLE_FAINT, " › ");
    }
}

static struct quantity stage_of(const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    return result->phase == PHASE_SAMPLING ? quantity_format("round %" PRIu64, result->rounds + 1)
                                           : quantity_format("%s", phase_name(result->phase));
}

static void draw_trial(struct canvas canvas, const struct pane *pane)
{
    const struct tuner *const tuner = &tune_of(pane)->tuner;
    const struct tuner_step *const step = &tuner->trials[0];
    const bool is_combined = tuner_step_lists_knobs(step);
    struct candidates candidates = {.mark = tuner->rules.min_gain};
    for (size_t i = 0; i < tuner->trial_count; i++)
        add_candidate(&candidates, pane, is_combined ? "together" : tuner->trials[i].to);

    struct formatted line = formatted("%s %s, now %s", tuner->wins > 0 ? "Confirming" : "Trying",
                                      step->knob, step->from);
    const struct canvas inside = box_draw(canvas, line.text, stage_of(pane).text);
    const int rows = (int)candidates.count + 1, room = int_max(inside.height - rows, 0);
    const struct canvas words = canvas_rows(inside, 0, room);
    line =
        is_combined ? formatted("%s: %s", step->to, step->reason) : formatted("%s", step->reason);
    const struct canvas reason = canvas_rows(inside, 0, int_max(room - 1, int_min(room, 1)));
    int y = paragraph_draw(reason, 0, STYLE_TEXT, line.text);
    y = int_min(room, paragraph_draw(words, y, STYLE_FAINT, formatted("risk %s", step->risk).text));
    y += y < room;
    draw_candidates(canvas_rows(inside, y, rows), &candidates);
    if (y + rows + 1 < inside.height && !is_combined) {
        draw_turns(canvas_rows(inside, inside.height - 1, 1), &tuner->search);
    }
    line = formatted("│ needs %g%%", 100 * candidates.mark);
    if (!isnan(step->most_gain))
        SAY(&line, " · predicted at most %.0f%%", 100 * step->most_gain);
    box_footnote(canvas, STYLE_FAINT, line.text);
}

static void draw_check(struct canvas canvas, const struct pane *pane)
{
    const struct tuner *const tuner = &tune_of(pane)->tuner;
    const bool is_watching = tuner->stage == TUNER_WATCHING;
    const struct moments *const speedups = &tuner->speedups[tuner->case_index];
    const struct canvas inside =
        box_draw(canvas, is_watching ? "Watching" : "Proving", stage_of(pane).text);
    struct candidates candidates = {.mark = 0};
    char text[256] = "The kept settings are measured against the defaults";
    if (is_watching)
        text_append(text, sizeof text, " every %s, and rolled back if the gain is lost or unstable",
                    units_minutes((double)tuner->rules.watch_ns).text);
    text_append(text, sizeof text, ".");
    const int y = paragraph_draw(inside, 0, STYLE_TEXT, text) + 1;
    add_candidate(&candidates, pane, "kept");
    draw_candidates(canvas_rows(inside, y, 2), &candidates);
    if (speedups->count > 1 && !isnan(tuner_last_stability(tuner)))
        canvas_print(inside, 0, y + 3, STYLE_BOLD, "stability %.2f over %.0f checks",
                     tuner_last_stability(tuner), (double)speedups->count);
}

/* The best gain of each knob that the last case tried. */
static struct candidates best_gains(const struct tuner *tuner)
{
    struct candidates best = {.mark = tuner->rules.min_gain};
    for (const struct knob *knob = tuner->rules.knobs; knob->name; knob++) {
        const struct tuner_step *const step = tuner_best_step(tuner, knob);
        if (step) {
            best.list[best.count].name = knob->name;
            best.list[best.count++].gain = step->gain;
        }
    }
    return best;
}

static void draw_method(struct canvas canvas, const struct tuner *tuner)
{
    const struct canvas inside = box_draw(canvas, "How it works", "");
    struct formatted text = formatted(
        "Each knob's values are timed against the settings in use. A change that is surely %g%% "
        "faster, twice, is %s.",
        100 * tuner->rules.min_gain,
        tuner->plugin.source.path ? "kept" : "stored, and later runs of its case use it");
    const int y = paragraph_draw(inside, 0, STYLE_TEXT, text.text);
    text =
        formatted("Knobs:%s", tuner->rules.knobs->name ? "" : " those that your plugin declares.");
    for (const struct knob *knob = tuner->rules.knobs; knob->name; knob++)
        SAY(&text, " %s%s", knob->name, knob[1].name ? "," : ".");
    paragraph_draw(inside, y + 1, STYLE_FAINT, text.text);
}

void tune_draw_trial(struct canvas canvas, const struct pane *pane)
{
    const struct tune_state *const tune = tune_of(pane);
    const enum tuner_stage stage = tune->tuner.stage;
    if (tune->is_on && stage != TUNER_OBSERVING && stage != TUNER_DONE) {
        (stage == TUNER_TRYING ? draw_trial : draw_check)(canvas, pane);
        return;
    }
    const struct candidates best = best_gains(&tune->tuner);
    if (best.count == 0) {
        draw_method(canvas, &tune->tuner);
        return;
    }
    draw_candidates(box_draw(canvas, "Each knob's best gain", ""), &best);
    box_footnote(canvas, STYLE_FAINT, formatted("│ needs %g%%", 100 * best.mark).text);
}

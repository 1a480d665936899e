/* The opportunities found in the case, and the stored settings. */
#include "tui/views/tune/tune.h"
#include "tui/widgets/bars.h"
#include "tui/widgets/box.h"
#include "tui/widgets/notes.h"

enum { SEVERITY_WIDTH = 7 };

static int draw_roof(struct canvas inside, int y, const struct observation *seen)
{
    const int x = canvas_text(inside, 0, y, STYLE_BOLD, units_duration(seen->median_ns).text);
    if (seen->roof.bound == BOUND_UNKNOWN)
        return y + 1;
    canvas_print(inside, x, y, STYLE_TEXT, ", %.0f%% of %s limit", 100 * seen->roof.share,
                 roof_limit_name(&seen->roof));
    bars_meter(inside, (struct rect){0, y + 1, inside.width, 1}, seen->roof.share, STYLE_ACCENT);
    return y + 2;
}

/* False if they do not all fit. */
static bool draw_opportunities(struct canvas inside, int y, const struct observation *seen)
{
    struct notes notes = {.indent = SEVERITY_WIDTH};
    for (size_t i = 0; i < OPPORTUNITY_COUNT; i++)
        if (seen->opportunities[i].severity > 0)
            notes_add(&notes, opportunity_severity_name(&seen->opportunities[i]), STYLE_TEXT,
                      seen->opportunities[i].text);
    if (notes.count == 0)
        notes_add(&notes, "", STYLE_FAINT, "No opportunity stands out; each knob gets a turn.");
    return notes_write(canvas_rows(inside, y, inside.height), &notes, 0);
}

void tune_draw_case(struct canvas canvas, const struct pane *pane)
{
    const struct tune_state *const tune = tune_of(pane);
    const size_t count = plan_count(tune->tuner.plan);
    const struct formatted note = formatted("case %zu of %zu", tune->tuner.case_index + 1, count);
    const struct canvas inside = box_draw(canvas, "Opportunities", count > 1 ? note.text : "");
    if (!*tune->observed.text) {
        paragraph_placeholder(inside, "no case is observed yet");
        return;
    }
    int y = paragraph_draw(inside, 0, STYLE_FAINT, tune->observed.text);
    y = draw_roof(inside, y, &tune->observation);
    if (!draw_opportunities(inside, y, &tune->observation) && !pane->zoomed)
        box_footnote(canvas, STYLE_ACCENT, "f shows more");
}

/* Leaves only the spaces after commas, so that a line breaks between members. */
static void remove_spaces(char *text)
{
    char *end = text + 1;
    for (const char *letter = end; *letter; letter++)
        if (*letter != ' ' || end[-1] == ',')
            *end++ = *letter;
    *end = '\0';
}

static int draw_settings(struct canvas inside, int y, unsigned style, const struct tuner *tuner,
                         const struct tuning *tuning)
{
    struct remark settings = tuner->plugin.source.path
                                 ? knobs_assignments(tuner->rules.knobs, &tuning->settings)
                                 : knobs_initialiser(tuning);
    if (!*settings.text)
        return paragraph_draw(inside, y, style, "known once the plugin has run");
    remove_spaces(settings.text);
    return paragraph_draw(inside, y, style, settings.text);
}

static int draw_tuning(struct canvas inside, int y, const struct tuner *tuner,
                       const struct tuning *tuning)
{
    const struct quantity gain =
        isnan(tuning->gain) ? (struct quantity){""} : format_change(tuning->gain);
    const struct formatted title =
        formatted("%s%s%s", gain.text, *gain.text ? " " : "", tuning_title(tuning).text);
    const int top = y;
    y = paragraph_draw(inside, top, STYLE_BOLD, title.text);
    canvas_text(inside, 0, top, STYLE_GOOD | STYLE_BOLD, gain.text);
    return draw_settings(inside, y, STYLE_TEXT, tuner, tuning) + 1;
}

/* The selected step's, or else that of the tuner's case. NULL if it has none. */
static const struct tuning *tuning_in_focus(const struct tune_state *tune)
{
    if (tune->table.count == 0)
        return tuner_kept(&tune->tuner, tune->tuner.case_index);
    const struct tuner_step *const step = &tune->tuner.log[tune->table.selected];
    const struct tuning like =
        tuning_for(step->workload, &step->problem, tune->tuner.tuning.isa_cap);
    const struct tuning *const tuning = tunings_find(tune->tuner.tunings, &like);
    return tuning && tuning->is_kept ? tuning : NULL;
}

void tune_draw_kept(struct canvas canvas, const struct pane *pane)
{
    const struct tuner *const tuner = &tune_of(pane)->tuner;
    const struct tunings *const tunings = tuner->tunings;
    const struct tuning *const first = tuning_in_focus(tune_of(pane));
    const struct canvas inside = box_draw(canvas, "Kept, and gain so far", "on this machine");
    int y = first ? draw_tuning(inside, 0, tuner, first) : 0;
    size_t hidden = 0;
    for (size_t i = tunings->count; i-- > 0;) {
        if (!tunings->list[i].is_kept || &tunings->list[i] == first)
            continue;
        if (y < inside.height)
            y = draw_tuning(inside, y, tuner, &tunings->list[i]);
        else
            hidden++;
    }
    if (tuner->plugin.source.path)
        box_footnote(canvas, STYLE_FAINT,
                     hidden > 0 ? formatted("%zu more: see the log", hidden).text
                                : tuner_plugin_name(tuner).text);
    else if (pane->ui->tuning_store.file.has_failed_to_save)
        box_footnote(canvas, STYLE_BAD, "not saved: press ! for why");
    else if (hidden > 0)
        box_footnote(canvas, STYLE_FAINT, formatted("%zu more: tune --show", hidden).text);
    else
        box_footnote(canvas, STYLE_FAINT,
                     formatted("struct %s", knobs_struct_name(&tuner->tuning)).text);
    if (y > 0)
        return;
    struct tuning defaults = tuner->tuning;
    defaults.settings = tuner->origin;
    draw_settings(inside, paragraph_draw(inside, 0, STYLE_TEXT, "Nothing yet. The defaults:"),
                  STYLE_FAINT, tuner, &defaults);
}

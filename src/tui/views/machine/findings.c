/* What `doctor` would say of the machine as it is now. */
#include "tui/views/machine/machine.h"

#include "base/sizes.h"
#include "tui/widgets/box.h"

enum { MARK_WIDTH = 8 };

static int height_of(const struct finding *finding, int width)
{
    return paragraph_height(finding->problem, width) +
           paragraph_height(finding->fix.advice, width) +
           paragraph_height(finding->fix.command, width);
}

static int draw_problem(struct canvas inside, struct canvas texts, int y,
                        const struct finding *finding)
{
    const bool spoils = finding->severity == SEVERITY_PROBLEM;
    canvas_text(inside, 0, y, spoils ? STYLE_BAD | STYLE_BOLD : STYLE_WARNING,
                spoils ? "spoils" : "note");
    y = paragraph_draw(texts, y, STYLE_TEXT, finding->problem);
    canvas_text(inside, 0, y, STYLE_FAINT, "  fix");
    y = paragraph_draw(texts, y, STYLE_TEXT, finding->fix.advice);
    return paragraph_draw(texts, y, STYLE_ACCENT, finding->fix.command);
}

static int draw_subjects(struct canvas inside, struct canvas texts, int y,
                         const struct findings *findings, enum severity severity)
{
    const struct remark subjects = findings_subjects(findings, severity);
    if (*subjects.text)
        canvas_text(inside, 0, y, severity == SEVERITY_FINE ? STYLE_GOOD : STYLE_FAINT,
                    severity == SEVERITY_FINE ? "fine" : "unknown");
    return paragraph_draw(texts, y, STYLE_FAINT, subjects.text);
}

static struct canvas draw_box(struct canvas canvas, const struct findings *findings)
{
    size_t spoilers = 0;
    for (size_t i = 0; i < findings->problem_count; i++)
        spoilers += findings->list[i].severity == SEVERITY_PROBLEM;
    const struct formatted note =
        formatted("%zu %s measurements", spoilers, spoilers == 1 ? "thing spoils" : "things spoil");
    return box_draw(canvas, "Findings",
                    spoilers > 0 ? note.text : "nothing checked spoils measurements");
}

void machine_draw_findings(struct canvas canvas, const struct pane *pane)
{
    const struct findings findings = machine_findings(pane);
    const size_t count = findings.problem_count;
    const size_t first = count > 0 ? size_min(machine_of(pane)->first_finding, count - 1) : 0;
    const struct canvas inside = draw_box(canvas, &findings);
    const struct canvas texts = canvas_columns(inside, MARK_WIDTH, inside.width);
    int y = 0;
    size_t end = first;
    while (end < count &&
           (end == first || y + height_of(&findings.list[end], texts.width) <= texts.height))
        y = draw_problem(inside, texts, y, &findings.list[end++]);
    if (end == count) {
        y = draw_subjects(inside, texts, y, &findings, SEVERITY_FINE);
        draw_subjects(inside, texts, y, &findings, SEVERITY_UNKNOWN);
    }
    if (end - first < count)
        box_footnote(canvas, STYLE_ACCENT,
                     formatted("%zu–%zu of %zu: Up and Down scroll", first + 1, end, count).text);
}

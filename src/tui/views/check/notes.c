/* The answer with its causes, and the details. */
#include "features/check/remarks.h"
#include "tui/views/check/check.h"

static const char *const labels[CHECK_TOPICS] = {
    [CHECK_ON_MERGE] = "",          [CHECK_ON_LOADING] = "",  [CHECK_ON_VALUES] = "",
    [CHECK_ON_OUTPUTS] = "Outputs", [CHECK_ON_SIZE] = "Size", [CHECK_ON_WAYS] = "Merging",
    [CHECK_ON_GAPS] = "Caveats",
};

static void add_topics(struct notes *notes, const struct adapter_check *check,
                       enum check_topic first, enum check_topic end)
{
    for (enum check_topic topic = first; topic < end; topic++)
        notes_add(notes, labels[topic], STYLE_TEXT, check_say(check, topic).text);
}

void check_gather_answer(const struct pane *pane, struct notes *notes)
{
    const struct check_task *const task = &pane->ui->check;
    const struct adapter_check *const check = &task->result;
    *notes = (struct notes){"Answer", check->module_count > 0 ? "f shows the details" : "",
                            .indent = NOTES_INDENT};
    if (task->state == TASK_DONE) {
        notes_add(notes, "", (adapter_check_passes(check) ? STYLE_GOOD : STYLE_BAD) | STYLE_BOLD,
                  check_answer(check).text);
        add_topics(notes, check, 0, CHECK_ON_OUTPUTS);
    } else if (task->state == TASK_FAILED) {
        notes_add(notes, "Failed", STYLE_BAD | STYLE_BOLD, task->error.message);
    } else {
        notes_add(notes, "", STYLE_ACCENT | STYLE_BOLD,
                  formatted("Checking the adapter: %s.", check_stage_name(task->stage)).text);
        notes_add(notes, "", STYLE_TEXT,
                  "It uses every CPU, so nothing is timed meanwhile. Leaving this view stops it.");
        return;
    }
    if (check->module_count == 0)
        notes_add(notes, "Next", STYLE_TEXT,
                  "Press a to change the adapter, p its base (--model), m the merged model, i the "
                  "token IDs, or o any option. If you have fixed a file, r checks again.");
}

void check_gather_details(const struct pane *pane, struct notes *notes)
{
    *notes = (struct notes){"Details", "", .indent = NOTES_INDENT};
    add_topics(notes, &pane->ui->check.result, CHECK_ON_OUTPUTS, CHECK_TOPICS);
}

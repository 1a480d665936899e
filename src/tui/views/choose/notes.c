/* The answer above the table, and the selected choice under it. */
#include <stdlib.h>

#include "features/train/report.h"
#include "tui/views/choose/choose.h"

void choose_gather_answer(const struct pane *pane, struct notes *notes)
{
    const struct chooser *const chooser = &choose_state_of(pane)->chooser;
    const struct remark answer = chooser_answer(chooser);
    *notes = (struct notes){"Answer", "f shows the details", .indent = NOTES_INDENT};
    notes_add(notes, "Failed", STYLE_BAD, chooser_error(chooser)->message);
    notes_add(notes, "Warning", STYLE_WARNING, chooser->request.model->warning);
    notes_add(notes, "", *answer.text ? STYLE_BOLD : STYLE_TEXT,
              *answer.text ? answer.text
                           : "Timing each rank. The sizes and the memory need no measuring, and "
                             "are in the table already.");
}

static void add_training(const struct chooser *chooser, const struct adapter_choice *choice,
                         struct notes *notes)
{
    const struct train_step step = chooser_step(chooser, choice);
    const struct train_time time = train_time_of(&chooser->timings, &step, 0);
    notes_add(notes, "Training", STYLE_TEXT,
              train_memory_answer(&step, chooser->request.training->memory_bytes).text);
    notes_add(notes, " ", STYLE_TEXT, train_memory_on_qlora(&step).text);
    if (!isnan(time.total))
        notes_add(notes, "Step", STYLE_TEXT,
                  formatted("About %s tokens a second on %s. Of its time:",
                            units_number(train_tokens_per_s(&step, time.total)).text,
                            train_timings_where(&chooser->timings))
                      .text);
    notes_add(notes, " ", STYLE_TEXT, train_time_in_words(&time).text);
}

void choose_gather_details(const struct pane *pane, struct notes *notes)
{
    const struct chooser *const chooser = &choose_state_of(pane)->chooser;
    const struct training_options *const training = chooser->request.training;
    const struct adapter_choice *const choice = choose_selected(pane);
    char *const config = choice_config(chooser, choice);
    struct check checks[MAX_CHECKS];
    const size_t count = chooser_check(chooser, choice, checks);
    *notes = (struct notes){"The selected choice", "", .indent = NOTES_INDENT};
    notes_add(notes, "PEFT", STYLE_ACCENT, config ? config : "");
    free(config);
    for (size_t i = 0; i < count; i++)
        if (chooser->is_measured || checks[i].grade != GRADE_UNMEASURABLE)
            notes_add_check(notes, "", &checks[i]);
    if (training->trains)
        add_training(chooser, choice, notes);
    if (training->memory_bytes > 0)
        notes_add(
            notes, "Serving", STYLE_TEXT,
            serving_memory_say(&chooser->memory, training->memory_bytes, choice->file_bytes).text);
    notes_add(notes, "Assumed", STYLE_WARNING, choice->set->adapter.assumed);
    notes_add(notes, "Not timed", STYLE_WARNING, choice->set->adapter.not_timed);
    notes_add(notes, "Caveats", STYLE_FAINT, chooser_legend(chooser).text);
    if (training->trains)
        notes_add(notes, " ", STYLE_FAINT, train_memory_caveats(chooser->steps).text);
}

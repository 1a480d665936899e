#include "features/tune/rejections.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

struct change_name {
    char text[CHANGE_NAME_SIZE];
};

static struct change_name name_change(const char *knob, const char *value)
{
    struct change_name name;
    text_format(name.text, sizeof name.text, "%s=%s", knob, value);
    return name;
}

/* Its index in the list, or the length of the list if it is absent. */
static size_t index_of(const struct tuning *tuning, struct change_name name)
{
    size_t index = 0;
    while (index < tuning->rejected_count && strcmp(tuning->rejected[index], name.text) != 0)
        index++;
    return index;
}

bool rejections_contain(const struct tuning *tuning, const struct tuner_step *step)
{
    return index_of(tuning, name_change(step->knob, step->to)) < tuning->rejected_count;
}

void rejections_add(struct tuning *tuning, const struct tuner_step *step)
{
    if (tuning->rejected_count < MAX_REJECTED && !rejections_contain(tuning, step))
        text_copy(tuning->rejected[tuning->rejected_count++], CHANGE_NAME_SIZE,
                  name_change(step->knob, step->to).text);
}

/* Vetoes come first in the list. In a full list, a new one replaces the last rejection. */
static void add_veto(struct tuning *tuning, struct change_name name)
{
    const size_t index = size_min(index_of(tuning, name), MAX_REJECTED - 1);
    if (index < tuning->vetoed_count)
        return;
    tuning->rejected_count = size_max(tuning->rejected_count, index + 1);
    memmove(tuning->rejected[index], tuning->rejected[tuning->vetoed_count], CHANGE_NAME_SIZE);
    text_copy(tuning->rejected[tuning->vetoed_count++], CHANGE_NAME_SIZE, name.text);
}

void rejections_veto(struct tuning *tuning, const struct tuner_step *step, const struct knob *knobs)
{
    for (const struct knob *knob = knobs; knob->name; knob++) {
        const size_t value = knob_get(knob, &step->after);
        if (value != knob_get(knob, &step->before))
            add_veto(tuning, name_change(knob->name, knob->format(value).text));
    }
}

bool rejections_have_veto_on(const struct tuning *tuning, const struct tuner_step *step,
                             const struct knob *knobs)
{
    for (const struct knob *knob = knobs; knob->name; knob++) {
        const size_t value = knob_get(knob, &step->after);
        if (value != knob_get(knob, &step->before) &&
            index_of(tuning, name_change(knob->name, knob->format(value).text)) <
                tuning->vetoed_count)
            return true;
    }
    return false;
}

void rejections_expire(struct tuning *tuning)
{
    tuning->rejected_count = tuning->vetoed_count;
}

#include "io/state_record.h"

#include <math.h>
#include <strings.h>

#include "base/text.h"
#include "io/json_file.h"

size_t state_choice(struct state_record *record, const char *key, const char *const *names,
                    size_t count)
{
    const char *const name = json_string_value(json_object_get(record->json, key));
    for (size_t i = 0; name && i < count; i++)
        if (strcasecmp(name, names[i]) == 0)
            return i;
    if (name)
        record->is_unknown = true;
    else
        record->bad_key = key;
    return 0;
}

enum loraprof_isa state_isa(struct state_record *record, const char *key)
{
    if (!json_file_get(record->json, key))
        return loraprof_isa_best();
    const char *names[LORAPROF_ISA_COUNT];
    for (enum loraprof_isa isa = 0; isa < LORAPROF_ISA_COUNT; isa++)
        names[isa] = loraprof_isa_name(isa);
    const enum loraprof_isa isa =
        (enum loraprof_isa)state_choice(record, key, names, LORAPROF_ISA_COUNT);
    record->is_unknown |= !loraprof_isa_supported(isa);
    return isa;
}

size_t state_size(struct state_record *record, const char *key, size_t min, size_t max,
                  size_t absent)
{
    const double number =
        json_file_get(record->json, key) ? state_real(record, key) : (double)absent;
    if (number < (double)min || number != floor(number))
        record->bad_key = key;
    else if (number > (double)max)
        record->is_unknown = true;
    else
        return (size_t)number;
    return min;
}

void state_text(const struct state_record *record, const char *key, char *text, size_t size)
{
    const char *const value = json_string_value(json_object_get(record->json, key));
    text_copy(text, size, value ? value : "");
    text_sanitize(text);
}

double state_real(const struct state_record *record, const char *key)
{
    const json_t *const value = json_object_get(record->json, key);
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

json_t *state_json_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

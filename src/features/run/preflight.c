#include "features/run/preflight.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

bool preflight_check_plugins(const struct plan *plan, struct error *error)
{
    for (size_t i = 0; i < plan->selection.plugin_count; i++)
        if (access(plan->selection.plugins[i], R_OK) != 0)
            return FAIL(error,
                        "cannot read %.300s (%s): %s it first, as `loraprof new-plugin` shows",
                        plan->selection.plugins[i], strerror(errno),
                        plugin_is_python(plan->selection.plugins[i]) ? "write" : "build");
    return true;
}

bool preflight_check_memory(struct engine *engine, const struct plan *plan, size_t index,
                            struct memory_room room, struct error *error)
{
    struct case_spec spec;
    plan_case(plan, index, &spec);
    return engine_check_memory(engine, &spec, room, error) ||
           FAIL(error, "%s: %s", case_title(spec.workload, &spec.problem).text, error->message);
}

size_t preflight_check_budgets(const struct plan *plan, const struct budgets *budgets,
                               struct check *checks)
{
    const bool has_any = budgets->count > 0 || budgets->enforces_default;
    for (size_t index = 0; has_any && index < plan_count(plan); index++) {
        struct case_spec spec;
        struct case_result blank;
        plan_case(plan, index, &spec);
        result_init(&blank, &spec);
        for (size_t row = 0; row < blank.row_count; row++) {
            const size_t count = budgets_check_row(budgets, &blank, row, checks);
            for (size_t i = 0; i < count; i++)
                if (checks[i].is_known_unmeasurable)
                    return count;
        }
    }
    return 0;
}

/* What `run` can tell about a plan before it measures anything. */
#ifndef FEATURES_RUN_PREFLIGHT_H
#define FEATURES_RUN_PREFLIGHT_H

#include "engine/engine.h"
#include "engine/plan.h"
#include "report/budget.h"

/* Fails if the file of a plugin cannot be read. */
bool preflight_check_plugins(const struct plan *plan, struct error *error);

/* Fails if the plan's case at `index` does not fit in memory. The error names the case. */
bool preflight_check_memory(struct engine *engine, const struct plan *plan, size_t index,
                            struct memory_room room, struct error *error);

/*
 * Finds the first row with a budget that no measurement could decide. Fills `checks`, which holds
 * MAX_CHECKS, with that row's checks and returns their number, or 0 if there is no such row.
 */
size_t preflight_check_budgets(const struct plan *plan, const struct budgets *budgets,
                               struct check *checks);

#endif

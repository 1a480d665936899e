#include "features/run/export.h"

struct case_rows case_rows_with_decision(const struct device_facts *facts,
                                         const struct case_result *result,
                                         const struct budgets *budgets, struct fusion_rules rules)
{
    struct case_rows rows = {facts, result, .budgets = budgets};
    if (!decision_applies(result))
        return rows;
    struct decision decision;
    decision_make_over(result, rules.calls,
                       isnan(rules.threshold) ? MARGIN_BENEFIT : rules.threshold, &decision);
    rows.decision = (struct exported_decision){choice_name(decision.choice), rules.calls,
                                               decision.costs.merge_ns.value, decision.break_even};
    return rows;
}

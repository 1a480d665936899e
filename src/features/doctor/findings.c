#include "features/doctor/findings.h"

#include "features/doctor/machine_checks.h"

struct findings findings_of(const struct evidence *evidence)
{
    struct findings findings = {.count = machine_check_count};
    for (size_t i = 0; i < machine_check_count; i++) {
        struct finding finding = machine_checks[i].run(evidence);
        finding.subject = machine_checks[i].subject;
        findings.problem_count += finding.severity <= SEVERITY_NOTE;
        size_t at = i;
        for (; at > 0 && findings.list[at - 1].severity > finding.severity; at--)
            findings.list[at] = findings.list[at - 1];
        findings.list[at] = finding;
    }
    return findings;
}

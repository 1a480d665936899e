#include "advice/findings.h"

#include "advice/checks.h"

struct findings findings_of(const struct evidence *evidence)
{
    struct findings findings = {.count = check_count};
    for (size_t i = 0; i < check_count; i++) {
        struct finding finding = checks[i].run(evidence);
        finding.subject = checks[i].subject;
        findings.problem_count += finding.severity <= SEVERITY_NOTE;
        size_t at = i;
        for (; at > 0 && findings.list[at - 1].severity > finding.severity; at--)
            findings.list[at] = findings.list[at - 1];
        findings.list[at] = finding;
    }
    return findings;
}

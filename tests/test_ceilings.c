/* Sanitizers leave the ceilings' probes alone, so guard pages check what they touch. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/sizes.h"
#include "kernels/family.h"
#include "machine/ceilings.h"
#include "support/check.h"

static void read_between_guards(struct thread_group group, size_t bytes)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), room = size_round_up(bytes, page);
    char *const mapping =
        mmap(NULL, room + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(mapping != MAP_FAILED && mprotect(mapping + page, room, PROT_READ | PROT_WRITE) == 0);
    for (size_t i = 0; i < room; i++)
        mapping[page + i] = (char)(i % 251);
    char *const at_a_guard[] = {mapping + page, mapping + page + room - bytes};
    for (size_t end = 0; end < COUNT_OF(at_a_guard); end++) {
        for (unsigned pattern = 0; pattern < READ_PATTERNS; pattern++) {
            const double gbps =
                ceilings_try_read(group, at_a_guard[end], bytes, end ? pattern + 1 : 0, pattern);
            assert_true(isfinite(gbps) && gbps > 0);
        }
    }
    for (size_t i = 0; i < room; i++)
        require(mapping[page + i] == (char)(i % 251));
    munmap(mapping, room + 2 * page);
}

static void read_awkward_sizes(struct thread_group group)
{
    static const size_t extra_lines[] = {0, 1, 7, 8, 15, 16, 17, 1001};
    for (size_t i = 0; i < COUNT_OF(extra_lines); i++)
        read_between_guards(group, ceilings_least_bytes(group) + extra_lines[i] * LINE_BYTES);
}

TEST(one_thread_reads_only_its_buffer)
{
    read_awkward_sizes((struct thread_group){.threads = 1});
}

TEST(a_team_reads_only_its_buffer)
{
    static struct topology topology;
    struct error error;
    require(topology_read(&topology, &error));
    if (topology.cpu_count < 2)
        skip();
    struct team *const team = team_open(&topology, 2, &error);
    require(team);
    read_awkward_sizes((struct thread_group){team, .threads = 2});
    team_close(team);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_reads_only_its_buffer),
        cmocka_unit_test(a_team_reads_only_its_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What `c` shows is copied from the screen's cells, and given to a real shell. */
#include <locale.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "support/check.h"
#include "support/screen.h"

enum { HEIGHT = 99, SCRIPT_SIZE = 8192 };

/* From the line that starts the command to the first that does not go on. */
static void copy_command(const char *screen, char *script)
{
    const char *line = strstr(screen, "\nloraprof run");
    require(line);
    for (bool goes_on = true; goes_on;) {
        const size_t whole = strcspn(++line, "\n");
        size_t length = whole;
        while (length > 0 && line[length - 1] == ' ')
            length--;
        text_append(script, SCRIPT_SIZE, "%.*s\n", (int)length, line);
        goes_on = line[length - 1] == '\\';
        line += whole;
    }
}

static bool succeeds(const char *shell, const char *script, const char *expected)
{
    const pid_t child = fork();
    if (child == 0) {
        execlp(shell, shell, "-c", script, shell, expected, (char *)NULL);
        _exit(127);
    }
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static void assert_pastes(const char *shell, const char *path)
{
    struct stage *const stage = stage_open("--dim 64");
    struct error error;
    require(ui_set_option(stage->ui.shown, "--sysroot", path, &error));
    stage_type(stage, "c");
    for (int width = 20; width <= 80; width += width < 32 ? 1 : 48) {
        char script[SCRIPT_SIZE] = "want=$1; loraprof() { while [ \"$1\" != --sysroot ]; do shift; "
                                   "done; [ $# = 2 ] && [ \"$2\" = \"$want\" ]; }\n";
        copy_command(stage_draw(stage, width, HEIGHT, width % 2), script);
        if (!succeeds(shell, script, path))
            fail_msg("%s", script);
    }
    stage_close(stage);
}

TEST(any_path_survives_wrapping_and_pasting)
{
    static const char *const paths[] = {
        "/a/long/folder with spaces/and --more/than/one/line/of/a/narrow/window",
        "it's $(exit 1) `exit 1` \"$HOME\" \\ ! *; a\\",
        "x\033]2;title\a\ty\nz\n\nq\177",
        "/home/josé/模型/e\xcc\x81/\xff\xc2\x9b%s",
    };
    setlocale(LC_CTYPE, "C.UTF-8");
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        assert_pastes("sh", paths[i]);
        assert_pastes("bash", paths[i]);
    }
    assert_pastes("bash", "ends\n'in line feeds\t\n\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_path_survives_wrapping_and_pasting)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

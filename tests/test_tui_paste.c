#include "base/sizes.h"
#include "support/check.h"
#include "support/screen.h"
#include "tui/paste.h"

#define START "\001"
#define END "\002"

/* As the loop does with bytes that come together, and then a silence. Counts those run as keys. */
static size_t burst(struct stage *stage, const char *bytes)
{
    static struct input inputs[2 * PROMPT_SIZE];
    struct paste paste = {0};
    const size_t count = strlen(bytes);
    size_t keys = 0;
    for (size_t i = 0; i < count; i++)
        inputs[i].key = bytes[i] == *START ? INPUT_PASTE_START
                        : bytes[i] == *END ? INPUT_PASTE_END
                                           : (unsigned char)bytes[i];
    for (size_t i = 0; i < count; i++) {
        if (!paste_take(&paste, &stage->ui, inputs + i, count - i)) {
            stage_press(stage, inputs[i].key);
            keys++;
        }
    }
    if (paste.is_open)
        paste_end(&paste, &stage->ui);
    return keys;
}

TEST(text_outside_a_prompt_runs_no_key_in_any_view)
{
    static const char *const texts[] = {
        START "q" END,
        START "e\n\033\003q\n" END,
        START "a" END "q" END,
        START "unfinished q",
        "/home/me/qwen/lora\n",
        "./qwen",
        "Qwen/Qwen2.5-0.5B",
        "quit",
        "hello",
        "--rank=8",
        "~/q",
        "echo one\necho two\n",
        "loraprof run",
        "req",
        "模型",
    };
    struct stage *const stage = stage_open("--dim 64");
    for (size_t view = 0; views[view]; view++) {
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            stage_press(stage, views[view]->key);
            assert_int_equal(burst(stage, texts[i]), 0);
            assert_contains(stage->ui.notice.text, "Pasted text was ignored");
        }
    }
    stage_close(stage);
}

TEST(keys_that_come_together_are_still_keys)
{
    static const char *const bursts[] = {"jjjjjjjj", "\t\t+-",     "=32\n\t=4\n", "zzz\033",
                                         "5pGPT2\n", "2/rank>1\n", "1?\033q"};
    struct stage *const stage = stage_open("--dim 64");
    for (size_t i = 0; i < COUNT_OF(bursts); i++)
        assert_int_equal(burst(stage, bursts[i]), strlen(bursts[i]));
    assert_true(stage->ui.wants_to_quit);
    stage_close(stage);
}

TEST(a_prompt_takes_the_text_as_one_line_and_waits_for_enter)
{
    char flood[PROMPT_SIZE + 2] = "";
    struct stage *const stage = stage_open("--dim 64");
    assert_int_equal(burst(stage, "=" START "\n8,\n\n16,\033\003\tq\n" END), 1);
    assert_string_equal(stage->ui.prompt.typed, "8, 16, q");
    memset(flood, '7', sizeof flood - 1);
    assert_int_equal(burst(stage, flood), 0);
    assert_string_equal(stage->ui.prompt.typed, "8, 16, q");
    stage_assert_shows(stage, "too long");
    stage_close(stage);
}

/* A step opens one only for a field that has no steps. */
TEST(text_may_follow_each_key_that_opens_a_prompt)
{
    for (size_t view = 0; views[view]; view++) {
        for (int key = '!'; key <= '~'; key++) {
            if (!paste_may_follow(views[view], key) && key != '+' && key != '-') {
                struct stage *const stage = stage_open("--dim 64");
                stage_press(stage, views[view]->key);
                stage_press(stage, key);
                assert_null(stage->ui.prompt.accept);
                stage_close(stage);
            }
        }
    }
}

TEST(a_search_of_the_options_takes_typed_and_pasted_words)
{
    struct stage *const stage = stage_open("--dim 64");
    assert_int_equal(burst(stage, "/quantise "), strlen("/quantise "));
    burst(stage, START "weights\n" END);
    assert_string_equal(stage->ui.dialog.search, "quantise weights");
    assert_false(stage->ui.wants_to_quit);
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_outside_a_prompt_runs_no_key_in_any_view),
        cmocka_unit_test(keys_that_come_together_are_still_keys),
        cmocka_unit_test(a_prompt_takes_the_text_as_one_line_and_waits_for_enter),
        cmocka_unit_test(text_may_follow_each_key_that_opens_a_prompt),
        cmocka_unit_test(a_search_of_the_options_takes_typed_and_pasted_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "base/sizes.h"
#include "io/http.h"
#include "support/check.h"

static struct url parsed(const char *text)
{
    struct url url;
    struct error error;
    require(url_parse(text, &url, &error));
    return url;
}

TEST(an_address_as_people_paste_it_gives_the_servers_root)
{
    static const char *const texts[] = {"host:8080",
                                        "http://host:8080/",
                                        "HTTP://host:8080/v1",
                                        "http://host:8080/v1/",
                                        "http://host:8080/v1/chat/completions",
                                        "http://a:b@host:8080/v1/models"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_string_equal(parsed(texts[i]).base, "http://host:8080");
    assert_string_equal(parsed("https://host/proxy/v1").base, "https://host/proxy");
}

TEST(only_this_machine_is_loopback)
{
    assert_true(parsed("localhost").is_loopback && parsed("127.9.0.1:1").is_loopback &&
                parsed("[::1]:1").is_loopback);
    assert_false(parsed("127.0.0.1.example").is_loopback ||
                 parsed("localhost@10.0.0.1").is_loopback);
}

TEST(a_refusal_never_quotes_a_password)
{
    static const char *const texts[] = {"ftp://me:hunter2@host",     "http://me:hunter2@",
                                        "http://me:12/hunter2@host", "http://host/?key=hunter2",
                                        "http://me:1#hunter2@host",  "file:///hunter2"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct url url;
        struct error error;
        assert_false(url_parse(texts[i], &url, &error));
        assert_null(strstr(error.message, "hunter2"));
    }
}

TEST(a_servers_words_lose_secrets_and_escapes_even_where_they_are_cut)
{
    const struct url url = parsed("http://me:hunter%402@host");
    struct error error;
    struct http_client *const client = http_open(&url, "sesame", &error);
    require(client);
    char copy[64];
    http_copy_text(client, copy, sizeof copy, "sesame, hunter@2, Basic bWU6aA== \033[2J");
    assert_string_equal(copy, "***, ***, *** ?[2J");
    http_copy_text(client, copy, 8, "is sesame");
    assert_string_equal(copy, "is ***");
    http_close(client);
    assert_null(http_open(&url, "key\r\nHost: other", &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_as_people_paste_it_gives_the_servers_root),
        cmocka_unit_test(only_this_machine_is_loopback),
        cmocka_unit_test(a_refusal_never_quotes_a_password),
        cmocka_unit_test(a_servers_words_lose_secrets_and_escapes_even_where_they_are_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

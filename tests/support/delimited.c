/* Delimited text in and out of tables, for tests. */
#include "support/delimited.h"

#include "base/text.h"

static char notices[4 * GBS_MESSAGE_SIZE];

static void keep_notice(void *user, bool is_warning, const char *text)
{
    (void)user;
    gbs_append(notices, sizeof notices, "%s%s\n", is_warning ? "warning: " : "", text);
}

gbs_status read_with(const char *path, const char *name, const char *value, gbs_table **table)
{
    gbs_options *options = NULL;

    assert_ok(gbs_options_create(&options));
    if (name != NULL)
        assert_ok(gbs_options_set(options, name, value));
    gbs_options_set_notice(options, keep_notice, NULL);
    notices[0] = '\0';

    const gbs_status status = gbs_table_read(path, options, table);
    gbs_options_destroy(options);
    return status;
}

const char *said(void)
{
    return notices;
}

gbs_table *table_of(const char *text, const char *name, const char *value)
{
    gbs_table *table = NULL;

    assert_ok(read_with(temp_text("in.csv", text), name, value, &table));
    return table;
}

const char *written_as(const gbs_table *table, const char *file_name)
{
    const char *path = temp_path(file_name);

    assert_ok(gbs_table_write(table, path, NULL));
    return file_content(path, NULL);
}

const char *tidied(const char *text, const char *name, const char *value)
{
    gbs_table *table = table_of(text, name, value);
    const char *written = written_as(table, "out.csv");

    gbs_table_destroy(table);
    return written;
}

const char *refusal(const char *text, const char *name, const char *value)
{
    gbs_table *table = NULL;

    assert_int_not_equal(read_with(temp_text("in.csv", text), name, value, &table), GBS_OK);
    assert_null(table);
    return gbs_last_error();
}

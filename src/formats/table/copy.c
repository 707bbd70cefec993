/* Tables made from some of the rows of another. */
#include <string.h>

#include "formats/table/album.h"
#include "formats/table/corpus.h"
#include "formats/table/mapping.h"
#include "formats/table/spellings.h"

/* The rows in `list`, or where that is NULL, those from `first` on. */
typedef struct row_choice {
    const size_t *list;
    size_t first, count;
} row_choice;

gbs_status gbs_conventions_copy(gbs_arena *arena, gbs_conventions *to, const gbs_conventions *from)
{
    const gbs_text_list marks = from->missing;

    *to = *from;
    gbs_focus_copy(arena, &to->focus, from->focus);
    to->encoding = gbs_arena_text(arena, from->encoding);
    to->missing.items =
        marks.count > 0 ? gbs_arena_alloc(arena, marks.count, sizeof *marks.items) : NULL;
    for (size_t at = 0; at < marks.count && !arena->failed; at++)
        to->missing.items[at] = gbs_arena_text(arena, marks.items[at]);
    return gbs_arena_status(arena);
}

static gbs_status copy_columns(const gbs_table *from, gbs_table *to)
{
    size_t number = 0;

    for (size_t column = 0; from->names != NULL && column < from->columns; column++)
        GBS_TRY(gbs_table_set_name(to, column, from->names[column]));
    for (size_t column = 0; from->arrow_formats != NULL && column < from->columns; column++)
        if (from->arrow_formats[column] != NULL)
            GBS_TRY(gbs_table_set_arrow_format(to, column, from->arrow_formats[column]));
    for (size_t column = 0; from->labels != NULL && column < from->columns; column++)
        for (size_t label = 0; label < from->labels[column].count; label++)
            GBS_TRY(gbs_table_add_label(to, column, from->labels[column].texts[label], &number));

    to->picture = from->picture;
    to->divisor = from->divisor;
    to->white = from->white;
    to->single = from->single;
    to->is_vector = from->is_vector;
    to->has_bare_na = from->has_bare_na;
    to->open_ended = from->open_ended;
    to->alphabet = gbs_arena_text(&to->arena, from->alphabet);
    to->trials =
        from->trials != NULL ? gbs_arena_copy(&to->arena, from->trials, from->columns, 1) : NULL;
    return gbs_conventions_copy(&to->arena, &to->reading, &from->reading);
}

static gbs_status copy_dense_row(const gbs_table *from, size_t row, gbs_table *to, size_t to_row)
{
    const size_t size = from->columns * gbs_cell_size(to->type);
    char *copied = (char *)to->cells + to_row * size;

    memmove(copied, gbs_narrow_cells(from, row * from->columns, from->columns, copied), size);
    for (size_t column = 0; from->spellings != NULL && column < from->columns; column++) {
        const char *spelling = gbs_spellings_find(from, row, column);

        if (spelling != NULL)
            GBS_TRY(gbs_spellings_add(to, (gbs_spelling){to_row, column, spelling}));
    }
    return GBS_OK;
}

static gbs_status copy_sparse_row(const gbs_table *from, size_t row, gbs_table *to, size_t to_row)
{
    const bool stays_sparse = to->row_start != NULL;

    for (size_t at = from->row_start[row]; at < from->row_start[row + 1]; at++) {
        const size_t column = from->entry_column[at];
        const double number = gbs_table_stored(from, at);

        GBS_TRY(stays_sparse ? gbs_table_append_entry(to, column, number)
                             : gbs_table_set_number(to, to_row, column, number));
    }
    return stays_sparse ? gbs_table_end_row(to) : GBS_OK;
}

static gbs_status copy_rows(const gbs_table *from, row_choice choice, gbs_table *to)
{
    for (size_t at = 0; at < choice.count; at++) {
        const size_t row = choice.list != NULL ? choice.list[at] : choice.first + at;

        if (from->corpus != NULL)
            GBS_TRY(gbs_corpus_copy_sentence(from, row, to));
        else
            GBS_TRY(from->row_start != NULL ? copy_sparse_row(from, row, to, at)
                                            : copy_dense_row(from, row, to, at));
        if (from->lines != NULL)
            GBS_TRY(gbs_table_set_line(to, at, from->lines[row]));
        if (from->row_names != NULL && from->row_names[row] != NULL)
            GBS_TRY(gbs_table_set_row_name(to, at, from->row_names[row]));
    }
    return GBS_OK;
}

static gbs_status copy(const gbs_table *from, row_choice choice, bool sparse, gbs_table **to)
{
    *to = NULL;
    if (from->album != NULL)
        return gbs_refuse_album(from);
    if (from->corpus != NULL)
        GBS_TRY(gbs_corpus_create(from->origin, to));
    else
        GBS_TRY(sparse ? gbs_table_create_sparse(from->origin, from->columns, to)
                       : gbs_table_create(from->origin, choice.count, from->columns,
                                          gbs_narrow_type(from), to));

    gbs_status status = copy_columns(from, *to);
    if (status == GBS_OK)
        status = copy_rows(from, choice, *to);
    return gbs_table_unless(status, to);
}

gbs_status gbs_table_copy(const gbs_table *table, bool dense, gbs_table **copied)
{
    return copy(table, (row_choice){.count = table->rows}, !dense && table->row_start != NULL,
                copied);
}

gbs_status gbs_table_select(const gbs_table *table, const size_t *rows, size_t count,
                            gbs_table **selection)
{
    return copy(table, (row_choice){.list = rows, .count = count}, false, selection);
}

gbs_status gbs_table_slice(const gbs_table *table, size_t first, size_t count, gbs_table **slice)
{
    *slice = NULL;
    if (count == 0 || first > table->rows || count > table->rows - first)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "%s: cannot take %zu rows after the first %zu of its %zu; ask for at least "
                        "one row, and none past the end",
                        table->origin, count, first, table->rows);
    return copy(table, (row_choice){.first = first, .count = count}, table->row_start != NULL,
                slice);
}

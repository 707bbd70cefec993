/* Finds the users, items and ratings in a table, and sorts them by user. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "formats/table_files.h"
#include "models/ratings/ratings.h"

enum {
    CACHED_IDS = 1 << 18,
    ROLES = 4,
    RATING = 2,
    TIME = 3
};

#define STRAY_DEVIATIONS 12
#define FIRST_TIME 1e7 /* a rating is smaller, and a date in digits or in seconds is larger */

/* The words that name each role's column, with spaces between. */
static const char *const stems[ROLES] = {
    "user username customer person member reviewer visitor client uid",
    "item movie product film book song track artist anime game article isbn asin iid",
    "rating score star grade overall value", "time timestamp date datetime unix when"};

static bool starts_word(const char *name, const char *at)
{
    return at == name || !isalpha((unsigned char)at[-1]) || !isalpha((unsigned char)*at) ||
           (isupper((unsigned char)*at) && islower((unsigned char)at[-1]));
}

/* How well a name fits a role from `at` on: 3 for a stem alone, 2 for a word that ends the name, 1
 * for another, and else 0. A word may have an s at its end, and that of a user or an item an id. */
static int fit_at(const char *name, const char *at, size_t role)
{
    int best = 0;

    for (const char *list = stems[role]; *list != '\0'; list += strspn(list, " ")) {
        const size_t length = strcspn(list, " ");

        if (strncasecmp(at, list, length) == 0) {
            const char *end = at + length + (role != TIME && tolower((uint8_t)at[length]) == 's');
            const bool is_id = gbs_same_letters(end + (*end == '_' || *end == '-'), "id");
            const bool ends = is_id || *end == '\0';

            if (is_id ? role < RATING : starts_word(name, end))
                best = ends ? 2 + (at == name) : 1;
        }
        list += length;
    }
    return best;
}

/* "Book-Rating" holds ratings and not books, so the later roles go first, by any word. */
static size_t role_of(const char *name, int *fit)
{
    for (size_t role = ROLES; role-- > 0;) {
        for (const char *at = name; *at != '\0'; at++) {
            *fit = at == name || (role >= RATING && starts_word(name, at)) ? fit_at(name, at, role)
                                                                           : 0;
            if (*fit > 0)
                return role;
        }
    }
    return ROLES;
}

static bool holds_times(const gbs_table *table, size_t column)
{
    const char *text = gbs_table_label(table, 0, column);

    return text != NULL ? gbs_is_date(text) : gbs_table_number(table, 0, column) >= FIRST_TIME;
}

static gbs_status refuse_rivals(const gbs_rating_log *log, size_t rival)
{
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: either \"%.60s\" or \"%.60s\" could hold the ratings; give a line for "
                    "each rating, and "
                    "call only that column \"rating\"",
                    log->table->origin, log->table->names[log->rating_column],
                    log->table->names[rival]);
}

/* By their names, and those that are left in their order. */
static gbs_status find_columns(gbs_rating_log *log)
{
    const gbs_table *table = log->table;
    size_t *const places[ROLES] = {&log->user_column, &log->item_column, &log->rating_column,
                                   &log->time_column};
    int fits[ROLES] = {0};
    size_t rival = GBS_NOWHERE; /* of the column of ratings, with as good a claim */

    if (table->corpus != NULL || table->row_start != NULL)
        return GBS_FAIL(
            GBS_ERROR_DATA,
            "%s: is %s; give a table with a line of user, item and rating for each rating",
            table->origin, table->corpus != NULL ? "text" : "a sparse matrix");
    if (table->columns == 1 && gbs_table_label(table, table->rows - 1, 0) != NULL &&
        strstr(gbs_table_label(table, table->rows - 1, 0), "::") != NULL)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: its cells are joined by ::, which is not read; put commas in their "
                        "place, as with sed 's/::/,/g'",
                        table->origin);
    for (size_t role = 0; role < ROLES; role++)
        *places[role] = GBS_NOWHERE;
    for (size_t column = 0; table->names != NULL && column < table->columns; column++) {
        int fit = 0;
        const size_t role = role_of(table->names[column], &fit);

        if (role == RATING && fit >= fits[role])
            rival = fit == fits[role] ? column : GBS_NOWHERE;
        if (role < ROLES && fit > fits[role]) {
            *places[role] = column;
            fits[role] = fit;
        }
    }

    for (size_t column = 0; column < table->columns; column++) {
        size_t role = 0;

        if (table->names != NULL && (role_of(table->names[column], &(int){0}) < ROLES ||
                                     gbs_same_letters(table->names[column], "id")))
            continue;
        while (role < RATING && *places[role] != GBS_NOWHERE)
            role++;
        if (role == RATING && holds_times(table, column))
            role = TIME;
        if (role == RATING && table->names != NULL &&
            (gbs_table_holds_text(table, column) || column <= log->item_column))
            continue;
        if (*places[role] == GBS_NOWHERE)
            *places[role] = column;
        else if (role == RATING && table->names != NULL && fits[role] == 0)
            rival = column;
    }
    if (rival != GBS_NOWHERE)
        return refuse_rivals(log, rival);
    if (log->user_column != GBS_NOWHERE)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: no column holds the users; name the columns user, item and rating",
                    table->origin);
}

typedef struct cached_id {
    double cell;
    size_t number; /* plus one */
} cached_id;

static gbs_status number_ids(gbs_rating_log *log, size_t column, gbs_labels *names, uint32_t **ids)
{
    const gbs_table *table = log->table;
    const size_t size = gbs_min(CACHED_IDS, table->rows) | 1;
    cached_id *cache = gbs_arena_alloc(&log->arena, size, sizeof *cache);
    char text[GBS_NUMBER_SIZE];

    *ids = gbs_arena_alloc(&log->arena, table->rows, sizeof **ids);
    GBS_TRY(gbs_arena_status(&log->arena));
    for (size_t row = 0; row < table->rows; row++) {
        const double cell = column != GBS_NOWHERE ? gbs_table_number(table, row, column) : NAN;
        cached_id *known = &cache[fabs(cell) < 0x1p62 ? (size_t)fabs(cell) % size : 0];

        if (!isnan(cell) && (known->number == 0 || known->cell != cell || cell != floor(cell))) {
            const char *id = NULL;

            GBS_TRY(gbs_table_id(table, row, column, text, &id));
            GBS_TRY(gbs_labels_add(names, id, &known->number));
            *known = (cached_id){cell, known->number + 1};
        }
        (*ids)[row] = isnan(cell) ? GBS_NO_ID : (uint32_t)known->number - 1;
    }
    return GBS_OK;
}

gbs_status gbs_copy_labels(gbs_labels *to, const gbs_labels *from)
{
    for (size_t i = 0; i < from->count; i++)
        GBS_TRY(gbs_labels_add(to, from->texts[i], &(size_t){0}));
    return GBS_OK;
}

gbs_status gbs_read_log(gbs_rating_log *log, const gbs_table *table, const gbs_labels *items)
{
    log->table = table;
    if (table->rows == 0 || table->rows >= UINT32_MAX)
        return GBS_FAIL(GBS_ERROR_DATA, "%s: it has %zu rows; give from 1 to %u", table->origin,
                        table->rows, UINT32_MAX - 1);
    GBS_TRY(find_columns(log));
    log->has_dates =
        log->time_column != GBS_NOWHERE && gbs_table_holds_text(table, log->time_column) &&
        gbs_date_guess(&table->labels[log->time_column], &(int){GBS_DATES_AUTO}, &log->dates);
    if (items != NULL)
        GBS_TRY(gbs_copy_labels(&log->item_names, items));
    GBS_TRY(number_ids(log, log->user_column, &log->user_names, &log->users));
    return number_ids(log, log->item_column, &log->item_names, &log->items);
}

gbs_status gbs_read_side_log(gbs_rating_log *log, gbs_table_option option, const gbs_labels *items,
                             const gbs_context *ctx, const gbs_data_config *reading)
{
    gbs_read_config config = reading->read;

    config.has_ids = true;
    if (option.name != NULL)
        GBS_TRY(gbs_read_table(option.name, ctx, &config, &log->own_table));
    return gbs_read_log(log, option.name != NULL ? log->own_table : option.table, items);
}

void gbs_rating_log_release(gbs_rating_log *log)
{
    gbs_labels_release(&log->user_names);
    gbs_labels_release(&log->item_names);
    gbs_table_destroy(log->own_table);
    gbs_arena_release(&log->arena);
    *log = (gbs_rating_log){0};
}

/* ---- By user --------------------------------------------------------------------------------- */

/* NaN where the row has none. */
static gbs_status read_rating(const gbs_rating_log *log, size_t row, double *rating)
{
    const size_t column = log->rating_column;
    char place[GBS_PLACE_SIZE];

    *rating = 1;
    if (column == GBS_NOWHERE)
        return GBS_OK;

    const char *text = gbs_table_label(log->table, row, column);

    *rating = gbs_table_number(log->table, row, column);
    if ((text == NULL || gbs_parse_number(text, rating)) && !(fabs(*rating) > 1e30))
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: \"%.60s\" is no rating; give a number, or for clicks leave the column out",
                    gbs_table_place(log->table, row, column, place), text != NULL ? text : "inf");
}

/* Lines of one kind, and the first of them. */
typedef struct tally {
    size_t count, first;
} tally;

static void note(tally *lines, size_t row)
{
    lines->first = lines->count++ == 0 ? row : gbs_min(lines->first, row);
}

/* Leaves in `starts` where each user's keys end. A key has an item above a row. */
static gbs_status list_keys(const gbs_rating_log *log, size_t *starts, uint64_t *keys,
                            tally *unrated)
{
    const gbs_table *table = log->table;
    char place[GBS_PLACE_SIZE];

    for (size_t row = 0; row < table->rows; row++) {
        if ((log->users[row] == GBS_NO_ID) != (log->items[row] == GBS_NO_ID))
            return GBS_FAIL(GBS_ERROR_DATA, "%s: the row has no %s; complete it, or remove it",
                            gbs_table_place(table, row, GBS_NOWHERE, place),
                            log->users[row] == GBS_NO_ID ? "user" : "item");
        if (log->users[row] != GBS_NO_ID)
            starts[log->users[row] + 1]++;
    }
    for (size_t user = 0; user < log->user_names.count; user++)
        starts[user + 1] += starts[user];
    for (size_t row = 0; row < table->rows; row++) {
        double rating = 0;

        if (log->users[row] == GBS_NO_ID)
            continue;
        GBS_TRY(read_rating(log, row, &rating));
        if (isnan(rating))
            note(unrated, row);
        keys[starts[log->users[row]]++] =
            isnan(rating) ? UINT64_MAX : (uint64_t)log->items[row] << 32 | row;
    }
    return GBS_OK;
}

static int compare_keys(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

/* NaN where the row has none that can be read. */
static double time_of(const gbs_rating_log *log, size_t row)
{
    if (log->time_column == GBS_NOWHERE)
        return NAN;

    const char *text = gbs_table_label(log->table, row, log->time_column);
    double time = gbs_table_number(log->table, row, log->time_column);

    return text == NULL || (log->has_dates ? gbs_date_read(&log->dates, text, &time)
                                           : gbs_parse_number(text, &time))
               ? time
               : NAN;
}

static void add_user(const gbs_rating_log *log, const gbs_entries *ratings, size_t user,
                     uint64_t *keys, size_t count, tally *repeats)
{
    size_t kept = 0;

    qsort(keys, count, sizeof *keys, compare_keys);
    gbs_begin_row(ratings, user);
    for (size_t i = 0; i < count && keys[i] != UINT64_MAX; i++) {
        const size_t row = (uint32_t)keys[i];
        double rating = 0;

        read_rating(log, row, &rating);
        if (i > 0 && keys[i] >> 32 == keys[i - 1] >> 32) {
            if (log->rating_column != GBS_NOWHERE)
                note(repeats, row);
            if (time_of(log, row) < time_of(log, kept))
                continue;
            ratings->starts[user + 1]--;
        }
        gbs_add_entry(ratings, user, keys[i] >> 32, (float)rating);
        kept = row;
    }
}

/* One rating far from all the others is more often a code for none than a judgement. */
static void check_strays(const gbs_rating_log *log, const gbs_context *ctx)
{
    gbs_summary all = {0};
    double rating = 0;
    char place[GBS_PLACE_SIZE];

    for (size_t row = 0; row < log->table->rows; row++)
        if (read_rating(log, row, &rating) == GBS_OK)
            gbs_summary_add(&all, rating);
    for (size_t row = 0; row < log->table->rows; row++) {
        if (read_rating(log, row, &rating) == GBS_OK &&
            fabs(rating - all.mean) > STRAY_DEVIATIONS * sqrt(all.squares / (double)all.present)) {
            gbs_warn(ctx,
                     "%s: the rating %g is far from the others, and spoils their scale; correct "
                     "it, add --missing %g, or give the logarithms of counts",
                     gbs_table_place(log->table, row, log->rating_column, place), rating, rating);
            return;
        }
    }
}

static gbs_status group(const gbs_rating_log *log, gbs_arena *scratch, const gbs_context *ctx,
                        const gbs_entries *ratings)
{
    const gbs_table *table = log->table;
    size_t *ends = gbs_arena_alloc(scratch, ratings->rows + 1, sizeof *ends);
    uint64_t *keys = gbs_arena_alloc(scratch, table->rows, sizeof *keys);
    char place[GBS_PLACE_SIZE];
    tally unrated = {0};
    tally repeats = {0};

    GBS_TRY(gbs_arena_status(scratch));
    GBS_TRY(list_keys(log, ends, keys, &unrated));
    for (size_t user = 0, first = 0; user < ratings->rows; first = ends[user++])
        add_user(log, ratings, user, keys + first, ends[user] - first, &repeats);

    if (gbs_entry_count(ratings) == 0)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: no row has a rating; for clicks, leave that column out",
                        table->origin);
    check_strays(log, ctx);
    if (unrated.count > 0)
        gbs_warn(ctx, "%s: the rating is missing, so the row is left out; there %s %zu such",
                 gbs_table_place(table, unrated.first, GBS_NOWHERE, place),
                 unrated.count == 1 ? "is" : "are", unrated.count);
    if (repeats.count > 0)
        gbs_warn(ctx,
                 "%s: the user has rated this item before, and only the latest rating counts; "
                 "there %s %zu such row%s",
                 gbs_table_place(table, repeats.first, GBS_NOWHERE, place),
                 repeats.count == 1 ? "is" : "are", repeats.count, gbs_plural(repeats.count));
    return GBS_OK;
}

gbs_status gbs_group_ratings(gbs_arena *arena, const gbs_rating_log *log, bool needs_ratings,
                             const gbs_context *ctx, gbs_entries *ratings)
{
    gbs_arena scratch = {0};

    if (log->item_column == GBS_NOWHERE || (needs_ratings && log->rating_column == GBS_NOWHERE))
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: no column holds the %s; name the columns user, item and rating",
                        log->table->origin, log->item_column == GBS_NOWHERE ? "items" : "ratings");
    *ratings = gbs_entries_alloc(arena, log->user_names.count, log->table->rows);
    GBS_TRY(gbs_arena_status(arena));

    const gbs_status status = group(log, &scratch, ctx, ratings);

    gbs_arena_release(&scratch);
    return status;
}

/* The steps that all commands share. */
#include "job.h"

#include <sys/stat.h>

#include "interrupt.h"
#include "print/console.h"
#include "print/results.h"
#include "progress.h"

gbs_status job_out_of_memory(void)
{
    return FAIL(GBS_ERROR_MEMORY, "out of memory while gathering the results; free some memory");
}

static gbs_status load_operand(job *task, const operand_kind *kind, const char *path)
{
    if (kind->may_be_model && (!kind->may_be_table || gbs_is_model_file(path)))
        return gbs_model_load(path, task->options, &task->model);
    if (kind->may_be_table)
        return gbs_table_read_for(task->model, path, task->options, &task->data);
    return GBS_OK;
}

gbs_status job_load(job *task)
{
    const request *asked = task->asked;
    gbs_status status = GBS_OK;

    interrupt_at_once(true);
    for (size_t i = 0; i < asked->operand_count && status == GBS_OK; i++)
        status = load_operand(task, asked->chosen->operands[i], asked->operands[i]);
    interrupt_at_once(!asked->has_peers &&
                      (asked->chosen->derive != NULL || asked->chosen->output == NULL));
    return status;
}

/* Moves the keys of `report`, if there is one, into the results. */
static gbs_status take_report(job *task)
{
    if (task->report == NULL)
        return GBS_OK;

    json_t *object = json_loads(gbs_report_json(task->report), 0, NULL);
    const bool taken = json_object_update(task->results, object) == 0;

    json_decref(object);
    gbs_report_destroy(task->report);
    task->report = NULL;
    return taken ? GBS_OK : job_out_of_memory();
}

gbs_status job_note_output(job *task)
{
    TRY(take_report(task));

    /* JSON cannot hold a name that is not UTF-8, and such a name is left out. */
    json_object_set_new(task->results, "output", json_string(task->asked->output));
    return GBS_OK;
}

gbs_status job_write_table(job *task, const gbs_table *table)
{
    const json_int_t rows = (json_int_t)gbs_table_rows(table);
    const json_int_t columns = (json_int_t)gbs_table_columns(table);

    if (task->asked->follows)
        return GBS_OK;
    interrupt_at_once(false);
    TRY(gbs_table_write(table, task->asked->output, task->options));
    if (json_object_set_new(task->results, "rows", json_integer(rows)) != 0 ||
        json_object_set_new(task->results, "columns", json_integer(columns)) != 0)
        return job_out_of_memory();
    return job_note_output(task);
}

gbs_status job_save_model(job *task)
{
    if (task->asked->follows)
        return GBS_OK;
    TRY(gbs_model_save(task->model, task->asked->output, task->options));
    return job_note_output(task);
}

static gbs_status derive_table(job *task)
{
    const command *chosen = task->asked->chosen;

    TRY(job_load(task));
    TRY(chosen->derive(task->model, task->data, task->options, &task->table, &task->report));
    return job_write_table(task, task->table);
}

static void print_results(const job *task)
{
    const request *asked = task->asked;

    console_erase();
    if (request_is_on(asked, "json")) {
        results_print_json(task->results);
    } else if (!request_streams(asked)) {
        (asked->chosen->print != NULL ? asked->chosen->print : results_print)(task->results);
        if (asked->chosen->epilogue != NULL)
            asked->chosen->epilogue(task);
    }
}

static bool is_folder(const char *path)
{
    struct stat found;

    return stat(path, &found) == 0 && S_ISDIR(found.st_mode);
}

/* An output may replace only the operand that it is a new version of. */
static gbs_status check_output(const request *asked, const gbs_options *options)
{
    const command *chosen = asked->chosen;

    for (size_t i = 0; i < asked->operand_count; i++) {
        const operand_kind *kind = chosen->operands[i];
        const bool is_renewed = kind->may_be_table
                                    ? chosen->copies_cells && !is_folder(asked->operands[i])
                                    : chosen->output->is_model;

        if ((kind->may_be_table || kind->may_be_model) && !is_renewed)
            TRY(gbs_check_output_apart(asked->output, asked->operands[i]));
    }
    return chosen->output->check(asked->output, options);
}

static gbs_status perform(job *task)
{
    const command *chosen = task->asked->chosen;

    if (chosen->output != NULL && chosen->output->check != NULL && !task->asked->follows)
        TRY(check_output(task->asked, task->options));
    if (chosen->copies_cells)
        TRY(gbs_options_set(task->options, "verbatim", "on"));
    TRY(chosen->derive != NULL ? derive_table(task) : chosen->run(task));
    TRY(take_report(task));
    if (!task->asked->follows)
        print_results(task);
    return GBS_OK;
}

gbs_status job_run(const request *asked)
{
    job task = {.asked = asked, .options = asked->options, .results = json_object()};

    interrupt_watch();
    progress_attach(task.options, request_is_on(asked, "quiet") || asked->follows);
    if (asked->follows)
        gbs_options_set_notice(task.options, NULL, NULL);

    const gbs_status status = task.results != NULL ? perform(&task) : job_out_of_memory();

    json_decref(task.results);
    gbs_report_destroy(task.report);
    gbs_table_destroy(task.table);
    gbs_table_destroy(task.data);
    gbs_model_destroy(task.model);
    return status;
}

/* The commands that are a call or two to the library. */
#include "actions.h"

#include <string.h>
#include <strings.h>

#include "interrupt.h"
#include "print/console.h"

gbs_status run_eval(job *task)
{
    TRY(job_load(task));
    return gbs_evaluate(task->model, task->data, task->options, &task->report);
}

gbs_status run_answers(job *task)
{
    const request *asked = task->asked;

    TRY(job_load(task));
    TRY(gbs_write_answers(task->model, task->data, asked->chosen->name,
                          asked->follows ? NULL : asked->output, task->options, &task->report));
    return job_note_output(task);
}

gbs_status run_sample(job *task)
{
    size_t count = 0;

    TRY(request_count(task->asked, &count));
    TRY(job_load(task));
    interrupt_at_once(!task->asked->has_peers);
    TRY(gbs_sample_with(task->model, task->data, count, task->options, &task->table,
                        &task->report));
    return job_write_table(task, task->table);
}

static bool has_extension(const char *path, const char *wanted)
{
    const char *extension = strrchr(path, '.');

    return extension != NULL && strcasecmp(extension, wanted) == 0;
}

gbs_status run_couplings(job *task)
{
    const bool draws = has_extension(task->asked->output, ".png");

    TRY(job_load(task));
    TRY(draws ? gbs_coupling_map(task->model, task->options, &task->table, &task->report)
              : gbs_couplings_with(task->model, task->data, task->options, &task->table,
                                   &task->report));
    if (!draws)
        return job_write_table(task, task->table);

    TRY(gbs_table_write(task->table, task->asked->output, task->options));
    return job_note_output(task);
}

gbs_status run_diagnose(job *task)
{
    TRY(job_load(task));
    return gbs_diagnose(task->model, task->data, task->options, &task->report);
}

gbs_status run_report(job *task)
{
    TRY(job_load(task));
    TRY(gbs_write_page(task->model, task->data, task->asked->output, task->options, &task->report));
    return job_note_output(task);
}

gbs_status run_info(job *task)
{
    TRY(job_load(task));
    if (task->model != NULL)
        return gbs_model_describe(task->model, task->options, &task->report);
    return gbs_table_describe(task->data, task->options, &task->report);
}

gbs_status run_convert(job *task)
{
    TRY(job_load(task));
    return job_write_table(task, task->data);
}

/* Which files a folder gets depends on the model, so the export itself checks those. */
gbs_status check_export_output(const char *path, const gbs_options *options)
{
    if (has_extension(path, ".png") || has_extension(path, ".txt") || has_extension(path, ".vec"))
        return gbs_check_output(path, options);
    return GBS_OK;
}

gbs_status run_export(job *task)
{
    TRY(job_load(task));
    TRY(gbs_model_export_with(task->model, task->data, task->asked->output, task->options));
    return job_note_output(task);
}

gbs_status run_import(job *task)
{
    const char *output = task->asked->output;
    const char *name = strrchr(output, '/');
    char namesake[TEXT_SIZE] = "";

    text_append(namesake, sizeof namesake, "%s/%s", task->asked->operands[0],
                name != NULL ? name + 1 : output);
    if (has_extension(output, ".npy") || has_extension(output, ".json") ||
        has_extension(output, ".csv"))
        TRY(gbs_check_output_apart(output, namesake));
    TRY(gbs_check_output_apart(output, task->asked->operands[0]));
    TRY(gbs_model_import(task->asked->operands[0], task->options, &task->model));
    TRY(gbs_model_describe(task->model, task->options, &task->report));
    return job_save_model(task);
}

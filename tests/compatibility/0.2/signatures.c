/* Release 0.2: the type of each new function and field, and the value of each new constant. It only
 * has to compile. */
#include <gibbsite.h>

// NOLINTNEXTLINE(bugprone-macro-parentheses): a type takes none
#define HAS_TYPE(value, type) _Static_assert(_Generic((value), type : 1, default : 0), #value)
#define IS(constant, value) _Static_assert((constant) == (value), #constant)
#define HAS_FIELD(name, type)                                                                      \
    HAS_TYPE(((gbs_energy *)NULL)->name, type);                                                    \
    IS(offsetof(gbs_energy, name), offsetof(struct released_energy, name))

IS(GBS_ERROR_DEVICE, 8);
IS(GBS_ERROR_ENERGY, 9);
IS(GBS_OPTION_SECTION, 6);

/* Callers lay this structure out themselves, so it can neither change nor grow. */
struct released_energy {
    size_t columns;
    const char *visible;
    size_t levels, parameter_count;
    const double *parameters;
    gbs_energy_fn energy, parameter_gradient, row_gradient;
    void *user;
};

IS(sizeof(gbs_energy), sizeof(struct released_energy));
HAS_FIELD(columns, size_t);
HAS_FIELD(visible, const char *);
HAS_FIELD(levels, size_t);
HAS_FIELD(parameter_count, size_t);
HAS_FIELD(parameters, const double *);
HAS_FIELD(energy, gbs_energy_fn);
HAS_FIELD(parameter_gradient, gbs_energy_fn);
HAS_FIELD(row_gradient, gbs_energy_fn);
HAS_FIELD(user, void *);

HAS_TYPE((gbs_energy_fn)NULL,
         const char *(*)(void *, const double *, size_t, const double *, double *));

HAS_TYPE(&gbs_device_name, const char *(*)(size_t));
HAS_TYPE(&gbs_default_threads, size_t (*)(void));
HAS_TYPE(&gbs_set_default_threads, void (*)(size_t));
HAS_TYPE(&gbs_table_add_picture,
         gbs_status (*)(gbs_table **, const void *, const char *, const size_t *, double));
HAS_TYPE(&gbs_table_file_offset, size_t (*)(const gbs_table *));
HAS_TYPE(&gbs_table_alphabet, const char *(*)(const gbs_table *));
HAS_TYPE(&gbs_table_from_arrow, gbs_status (*)(struct ArrowArrayStream *, gbs_table **));
HAS_TYPE(&gbs_table_arrow_format, const char *(*)(const gbs_table *, size_t));
HAS_TYPE(&gbs_table_to_arrow,
         gbs_status (*)(const gbs_table *, const char *const *, struct ArrowArrayStream *));
HAS_TYPE(&gbs_check_output_apart, gbs_status (*)(const char *, const char *));
HAS_TYPE(&gbs_model_export_with,
         gbs_status (*)(const gbs_model *, const gbs_table *, const char *, const gbs_options *));
HAS_TYPE(&gbs_recommend, gbs_status (*)(const gbs_model *, const gbs_table *, const gbs_options *,
                                        gbs_table **, gbs_report **));
HAS_TYPE(&gbs_sample_with, gbs_status (*)(const gbs_model *, const gbs_table *, size_t,
                                          const gbs_options *, gbs_table **, gbs_report **));
HAS_TYPE(&gbs_options_set_energy, gbs_status (*)(gbs_options *, const gbs_energy *));
HAS_TYPE(&gbs_model_from_energy, gbs_status (*)(const gbs_options *, gbs_model **));
HAS_TYPE(&gbs_model_get_energy_parameters, gbs_status (*)(const gbs_model *, double *, size_t));
HAS_TYPE(&gbs_couplings_with, gbs_status (*)(const gbs_model *, const gbs_table *,
                                             const gbs_options *, gbs_table **, gbs_report **));

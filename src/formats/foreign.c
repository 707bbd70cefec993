/* Files that we know but do not read, each with the way to one that we do. */
#include <string.h>

#include "formats/table/formats.h"

typedef struct foreign_format {
    const char *magic;
    size_t size, offset;
    const char *inside; /* a further text that the head must hold, or NULL */
    const char *name, *remedy;
} foreign_format;

#define MAGIC(text, at) text, sizeof(text) - 1, at
#define ZIP MAGIC("PK\x03\x04", 0)
#define PYTHON(code) "convert it in Python with " code
#define PANDAS(reader) PYTHON("pandas." reader "(FILE).to_csv(\"data.csv\", index=False)")

static const char save_as_csv[] = "save the sheet as CSV, or " PANDAS("read_excel");
static const char download_raw[] = "download the raw data file that it shows or links to";
static const char unpack_tar[] = "unpack it with tar -xf, and give a file from it";

// clang-format off
static const foreign_format foreign_formats[] = {
    {MAGIC("\0\0\0\0{", 4), NULL, "a model (safetensors), not data",
     "give the data file here, and check the order of the arguments"},
    {ZIP, "xl/", "an Excel workbook", save_as_csv},
    {ZIP, "opendocument.spreadsheet", "an OpenDocument spreadsheet", save_as_csv},
    {ZIP, "[Content_Types].xml", "an Excel workbook or another Office file", save_as_csv},
    {ZIP, "docProps/", "an Excel workbook or another Office file", save_as_csv},
    {ZIP, ".npy", "a NumPy .npz archive",
     "unzip it and give one of its .npy files, or for a sparse matrix "
     PYTHON("scipy.io.mmwrite(\"data.mtx\", scipy.sparse.load_npz(FILE))")},
    {ZIP, NULL, "a zip archive", "unzip it, and give the file inside"},
    {MAGIC("\xD0\xCF\x11\xE0", 0), NULL, "an Excel workbook (.xls)", save_as_csv},
    {MAGIC("\x89HDF\r\n", 0), NULL, "an HDF5 file",
     PYTHON("numpy.save(\"data.npy\", h5py.File(FILE)[NAME][:])")},
    {MAGIC("MATLAB ", 0), "MAT-file", "a MATLAB file",
     "convert it in MATLAB with writematrix(X, \"data.csv\")"},
    {MAGIC("ARROW1\0", 0), NULL, "an Arrow (Feather) file", PANDAS("read_feather")},
    {MAGIC("\xFD" "7zXZ", 0), NULL, "compressed with xz", "unpack it with xz -d"},
    {MAGIC("1AY&SY", 4), "BZh", "compressed with bzip2", "unpack it with bzip2 -d"},
    {MAGIC("\x28\xB5\x2F\xFD", 0), NULL, "compressed with zstd", "unpack it with zstd -d"},
    {MAGIC("ustar\0", 257), NULL, "a tar archive", unpack_tar},
    {MAGIC("ustar  \0", 257), NULL, "a tar archive", unpack_tar},
    {MAGIC("<!DOCTYPE", 0), NULL, "a web page", download_raw},
    {MAGIC("<!doctype", 0), NULL, "a web page", download_raw},
    {MAGIC("<html", 0), NULL, "a web page", download_raw},
    {MAGIC("<?xml", 0), NULL, "an XML file", PANDAS("read_xml")},
    {MAGIC("{\"", 0), "\":", "a JSON file", PANDAS("read_json")},
    {MAGIC("[{", 0), "\":", "a JSON file", PANDAS("read_json")},
    {MAGIC("version https://git-lfs", 0), NULL, "a Git LFS pointer, not the data itself",
     "fetch the data with git lfs pull"},
};
// clang-format on

static bool holds_at(const uint8_t *head, size_t size, size_t at, const char *text, size_t length)
{
    return at + length <= size && memcmp(head + at, text, length) == 0;
}

static bool holds(const uint8_t *head, size_t size, const char *text)
{
    for (size_t at = 0; at < size; at++)
        if (holds_at(head, size, at, text, strlen(text)))
            return true;
    return false;
}

gbs_status gbs_refuse_foreign(const char *origin, const uint8_t *head, size_t size)
{
    for (size_t at = 0; at < GBS_COUNT_OF(foreign_formats); at++) {
        const foreign_format *format = &foreign_formats[at];

        if (holds_at(head, size, format->offset, format->magic, format->size) &&
            (format->inside == NULL || holds(head, size, format->inside)))
            return GBS_FAIL(GBS_ERROR_DATA, "%s: is %s; %s", origin, format->name, format->remedy);
    }
    return GBS_OK;
}

/* A program of the build: it writes the man page, a page of the manual and the completion scripts
 * where it is run. */
#include <stdlib.h>
#include <string.h>

#include "generate.h"
#include "print/text.h"

static const struct {
    const char *name;
    void (*print)(void);
} files[] = {
    {"gibbsite.1", print_manual},
    {"commands.md", print_markdown},
    {"gibbsite.bash", print_bash_completion},
    {"gibbsite.fish", print_fish_completion},
};

bool opens_section(size_t flag_index)
{
    return flag_index == 0 ||
           strcmp(flag_at(flag_index)->section, flag_at(flag_index - 1)->section) != 0;
}

void append_takers(const flag *described, char *text, size_t size)
{
    char takers[PHRASE_SIZE] = "";

    flag_list_takers(described, takers);
    if (text_has_word(described->jobs, "all"))
        text_append(text, size, "every command");
    else if (text_has_word(described->jobs, "read"))
        text_append(text, size, "each command that reads data");
    else if (described->jobs[0] == '\0')
        text_append(text, size, "each command that writes");
    else
        text_append(text, size, "%s", takers);
}

static bool write_file(const char *name, void (*print)(void))
{
    if (freopen(name, "w", stdout) == NULL)
        return false;
    print();
    return fflush(stdout) == 0 && !ferror(stdout);
}

int main(void)
{
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (!write_file(files[i].name, files[i].print)) {
            perror(files[i].name);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}

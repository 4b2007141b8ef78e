/* xoofs mount, in a build without libfuse */
#include "cli/commands.h"
#include "cli/message.h"

int cmd_mount(const struct arguments *arguments)
{
        say("%s: cannot mount: this xoofs was built without FUSE", arguments->operands[0]);
        hint("xoofs ls, cat, export and import work without it");
        return EXIT_FAILED;
}

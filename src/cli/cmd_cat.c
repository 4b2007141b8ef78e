#include "cli/commands.h"
#include "cli/message.h"

int cmd_cat(const struct arguments *arguments)
{
        (void)arguments;
        return fail(EXIT_FAILED, "this command is not written yet");
}

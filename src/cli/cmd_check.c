#include "cli/commands.h"
#include "cli/message.h"

int cmd_check(const struct arguments *arguments)
{
        (void)arguments;
        return fail(EXIT_FAILED, "this command is not written yet");
}

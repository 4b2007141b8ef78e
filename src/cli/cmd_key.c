#include "cli/commands.h"
#include "cli/message.h"

int cmd_passwd(const struct arguments *arguments)
{
        (void)arguments;
        return fail(EXIT_FAILED, "this command is not written yet");
}

int cmd_key_list(const struct arguments *arguments)
{
        (void)arguments;
        return fail(EXIT_FAILED, "this command is not written yet");
}

int cmd_key_add(const struct arguments *arguments)
{
        (void)arguments;
        return fail(EXIT_FAILED, "this command is not written yet");
}

int cmd_key_remove(const struct arguments *arguments)
{
        (void)arguments;
        return fail(EXIT_FAILED, "this command is not written yet");
}

int cmd_key_recovery(const struct arguments *arguments)
{
        (void)arguments;
        return fail(EXIT_FAILED, "this command is not written yet");
}

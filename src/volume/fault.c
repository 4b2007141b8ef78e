#include "volume/fault.h"

#include <stdarg.h>
#include <stdio.h>

void fault_record(struct fault *fault, enum fault_kind kind, const char *format, ...)
{
        va_list values;

        va_start(values, format);
        vsnprintf(fault->text, sizeof(fault->text), format, values);
        va_end(values);
        fault->kind = kind;
}

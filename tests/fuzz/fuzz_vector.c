/* Any text is read as records or refused with a reason, and any record gets a verdict. */
#include "cli/vector_check.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
        struct vector_reader reader = { .text = (const char *)data, .size = size };
        struct vector_record record;

        while (vector_read(&reader, &record)) {
                char reason[VECTOR_REASON_SIZE] = "";
                enum verdict verdict = vector_check(&record, backend_at(0), reason);

                assert(record.line >= 1 && record.line <= reader.line);
                assert(verdict == VECTOR_PASSED || reason[0]);
                vector_record_free(&record);
        }
        assert(reader.error || reader.size == 0);
        return 0;
}

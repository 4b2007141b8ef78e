#include "cli/vector_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct span {
        const char *start;
        size_t size;
};

static struct span trim(struct span span)
{
        while (span.size > 0 && isspace((unsigned char)span.start[span.size - 1]))
                span.size--;
        for (; span.size > 0 && isspace((unsigned char)*span.start); span.size--)
                span.start++;
        return span;
}

static struct span skip_byte_order_mark(struct span text)
{
        static const char mark[] = "\xef\xbb\xbf";
        const size_t size = sizeof(mark) - 1;

        if (text.size >= size && memcmp(text.start, mark, size) == 0)
                return (struct span){ text.start + size, text.size - size };
        return text;
}

/* Returns what stands before the separator, and leaves what follows it. */
static struct span cut(struct span *rest, char separator)
{
        const char *end = memchr(rest->start, separator, rest->size);
        struct span head = { rest->start, end ? (size_t)(end - rest->start) : rest->size };
        size_t taken = head.size + (end != NULL);

        rest->start += taken;
        rest->size -= taken;
        return trim(head);
}

static bool copy_name(char name[VECTOR_NAME_SIZE], struct span span)
{
        if (span.size == 0 || span.size >= VECTOR_NAME_SIZE)
                return false;
        for (size_t i = 0; i < span.size; i++)
                if (!isgraph((unsigned char)span.start[i]))
                        return false;
        memcpy(name, span.start, span.size);
        name[span.size] = '\0';
        return true;
}

static unsigned digit_value(char digit)
{
        return digit <= '9' ? (unsigned)(digit - '0') : (unsigned)((digit | 0x20) - 'a' + 10);
}

/* This and the next return NULL or what is wrong. */
static const char *add_field(struct vector_record *record, struct vector_field field,
                             struct span hex)
{
        for (size_t i = 0; i < hex.size; i++)
                if (!isxdigit((unsigned char)hex.start[i]))
                        return "the value is not hexadecimal";
        if (hex.size % 2 != 0)
                return "the value has an odd number of digits";

        /* The array doubles whenever its count reaches a power of two. */
        if ((record->field_count & (record->field_count - 1)) == 0) {
                void *grown =
                        reallocarray(record->fields, 2 * record->field_count + 1, sizeof(field));

                if (!grown)
                        return "out of memory";
                record->fields = grown;
        }
        field.size = hex.size / 2;
        field.bytes = malloc(field.size > 0 ? field.size : 1);
        if (!field.bytes)
                return "out of memory";
        for (size_t i = 0; i < field.size; i++)
                field.bytes[i] = (uint8_t)(digit_value(hex.start[2 * i]) << 4 |
                                           digit_value(hex.start[2 * i + 1]));
        record->fields[record->field_count++] = field;
        return NULL;
}

static const char *parse_line(struct vector_record *record, struct span line)
{
        struct vector_field field = { 0 };

        if (!memchr(line.start, '=', line.size) || !copy_name(field.name, cut(&line, '=')))
                return "expected 'name = value'";

        bool names_algorithm = strcmp(field.name, "algorithm") == 0;

        if (record->algorithm[0] && names_algorithm)
                return "a blank line must come before each record";
        if (record->algorithm[0])
                return add_field(record, field, trim(line));
        if (!names_algorithm || !copy_name(record->algorithm, trim(line)))
                return "a record must start with 'algorithm = name'";
        return NULL;
}

bool vector_read(struct vector_reader *reader, struct vector_record *record)
{
        struct span rest = { reader->text, reader->size };

        *record = (struct vector_record){ 0 };
        if (reader->line == 0)
                rest = skip_byte_order_mark(rest);
        while (rest.size > 0 && !reader->error) {
                struct span line = cut(&rest, '\n');

                reader->line++;
                if (line.size == 0 && record->algorithm[0])
                        break;
                line = cut(&line, '#');
                if (line.size == 0)
                        continue;
                if (!record->algorithm[0])
                        record->line = reader->line;
                reader->error = parse_line(record, line);
        }
        reader->text = rest.start;
        reader->size = rest.size;
        if (reader->error)
                vector_record_free(record);
        return record->algorithm[0] != '\0';
}

void vector_record_free(struct vector_record *record)
{
        for (size_t i = 0; i < record->field_count; i++)
                free(record->fields[i].bytes);
        free(record->fields);
        *record = (struct vector_record){ 0 };
}

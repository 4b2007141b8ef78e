/* Reads files of known answers: records of `name = hex` lines, with blank lines between them. */
#ifndef CLI_VECTOR_FILE_H
#define CLI_VECTOR_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VECTOR_NAME_SIZE 32

struct vector_field {
        char name[VECTOR_NAME_SIZE];
        uint8_t *bytes; /* never NULL */
        size_t size;
};

struct vector_record {
        char algorithm[VECTOR_NAME_SIZE];
        size_t line; /* where it starts */
        struct vector_field *fields;
        size_t field_count;
};

/* Set `text` and `size`, and zero the rest. The text may hold any bytes and needs no ending. */
struct vector_reader {
        const char *text;
        size_t size;
        size_t line;       /* the last one read */
        const char *error; /* what is wrong with that line, or NULL */
};

/* Returns false at the end of the text or with reader->error set. After true, free the record. */
bool vector_read(struct vector_reader *reader, struct vector_record *record);

void vector_record_free(struct vector_record *record);

#endif

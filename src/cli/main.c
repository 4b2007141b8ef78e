#include <stdio.h>

int main(void)
{
        return puts("xoofs " XOOFS_VERSION) < 0;
}

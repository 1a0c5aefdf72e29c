#include <string.h>

size_t twice_the_length(const char *text)
{
	return 2 * strlen(text);
}

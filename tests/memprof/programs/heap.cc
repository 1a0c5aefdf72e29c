// Allocations in several contexts, through inlined calls, a template and recursion.
#include <cstdlib>
#include <cstring>

static char *volatile kept;

__attribute__((always_inline)) static inline char *grab(int size)
{
	return new char[size];
}

template <int N> __attribute__((noinline)) char *make(bool is_used)
{
	char *bytes = grab(N);
	for (int i = 0; is_used && i < N; i++)
		static_cast<volatile char *>(bytes)[i] = 1;
	return kept = bytes;
}

__attribute__((always_inline)) static inline void use(bool is_used)
{
	delete[] make<4096>(is_used);
}

__attribute__((noinline)) static void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	kept = static_cast<char *>(malloc(24));
	memset(kept, depth, 24);
	free(kept);
}

int main(int argc, char **)
{
	for (int i = 0; i < 3 * argc; i++)
		use(true);
	use(false);
	descend(2);
	if (argc > 1)
		delete[] make<64>(true);
}

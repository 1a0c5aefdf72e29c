// Merges its argument under the user's locale, and shows that this still holds afterwards.
#include <clocale>
#include <cstdio>
#include <profmill/profmill.h>

int main(int argc, char **argv)
{
	if (argc != 2 || !std::setlocale(LC_ALL, ""))
		return 2;
	pm_file input = {argv[1]};
	if (pm_merge_to_file(&input, 1, nullptr, "-"))
		return 1;
	std::printf("%.1f\n", 0.5);
}

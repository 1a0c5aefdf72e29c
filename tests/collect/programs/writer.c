// Writes its profile in the way that its first argument names. Each call of `counted` should end up
// in the merged profile once for each process whose counters hold it.
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int in_library(void);

void counted(void)
{
}

static void wait_for_file(const char *path)
{
	while (access(path, F_OK) != 0)
		usleep(1000);
}

int main(int argc, char **argv)
{
	const char *how = argc > 1 ? argv[1] : "plain";
	if (strcmp(how, "fork") == 0) { // four processes exit at once
		fork();
		fork();
	} else if (strcmp(how, "outlive") == 0) { // the child counts long after its parent has gone
		if (fork() != 0)
			return 0;
		usleep(300000);
	} else if (strcmp(how, "exec") == 0) {
		execl(argv[0], argv[0], "plain", NULL);
	} else if (strcmp(how, "library") == 0) {
		in_library();
	} else if (strcmp(how, "hold") == 0) { // says that it runs, and waits to be let go
		counted();
		fclose(fopen("holding", "w"));
		wait_for_file("go");
	}
	counted();
	if (strcmp(how, "killed") == 0)
		raise(SIGKILL);
	return 0;
}

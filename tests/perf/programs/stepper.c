// Preloaded on x86-64, it writes the program's mappings to maps.txt, and the address of every
// instruction that it runs to steps.bin. Tests make branch stacks of those, which a virtual machine
// cannot record.
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>

enum { TRAP_FLAG = 0x100, MOST_STEPS = 1 << 20 };

static greg_t steps[MOST_STEPS];
static volatile size_t count;
static volatile sig_atomic_t is_done;

static void on_step(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	(void)signal, (void)info;
	registers[REG_EFL] &= ~TRAP_FLAG;
	if (is_done || count == MOST_STEPS)
		return;
	steps[count++] = registers[REG_RIP];
	registers[REG_EFL] |= TRAP_FLAG;
}

__attribute__((constructor)) static void start(void)
{
	sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO},
		  NULL);
	raise(SIGTRAP);
}

__attribute__((destructor)) static void finish(void)
{
	is_done = 1;
	FILE *from = fopen("/proc/self/maps", "r"), *to = fopen("maps.txt", "w");
	for (int c; (c = getc(from)) != EOF;)
		putc(c, to);
	fclose(from);
	fclose(to);
	to = fopen("steps.bin", "w");
	fwrite(steps, sizeof(*steps), count, to);
	fclose(to);
}

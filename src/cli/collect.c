// `collect` watches a folder. `run` makes one for a command, and watches it while that runs.
#include "base/clock.h"
#include "cli/child.h"
#include "cli/fit.h"
#include "cli/instr_options.h"
#include "cli/merging.h"
#include "collect/collector.h"
#include "merge/file_id.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECONDS_PER_LOOK 0.01
#define GRACE_SECONDS 2.0 // for processes that outlive the command

// Looking at a large folder, and rewriting the output, each take at most a tenth of the time.
enum { REST_PER_WORK = 9 };

struct session {
	struct pm_merge_flags flags;
	struct pm_instr_merge_flags instr;
	bool once, continuous;
	const char *spool;
	pm_arguments *operands;

	struct pm_collector collector;
	struct pm_ledger extra_inputs;
	struct pm_signals signals;
	struct pm_child child;
	char *made_folder;
	bool has_complained, is_stale, is_finished;
};

#define AT(field) offsetof(struct session, field)

// clang-format off
static const struct pm_option collect_table[] = {
	{"once", PM_OPTION_FLAG, AT(once), NULL, "Stop after the files that are finished now"},
	{"delete", PM_OPTION_FLAG, AT(collector.may_delete), NULL,
	 "Delete each profile once its counts are on disk"},
	{0},
};

static const struct pm_option run_table[] = {
	{"continuous", PM_OPTION_FLAG, AT(continuous), NULL,
	 "The programs are built for continuous mode (%c)"},
	{"spool", PM_OPTION_TEXT, AT(spool), "DIRECTORY",
	 "A new or empty folder to use (default: beside the output)"},
	{0},
};
// clang-format on

// A full disk may be freed again, so a failed round is tried again. The files are still there.
static void look(struct session *session, bool last)
{
	struct pm_error *error = pm_collect(&session->collector, last);
	if (error && !session->has_complained)
		pm_say("warning: %s; the profiles stay in %s for now", error->message,
		       session->collector.folder);
	session->has_complained = error != NULL;
	pm_error_free(error);
}

// Returns how long to wait before the next. Files came in during a round, so that counts as rest.
static double timed_look(struct session *session)
{
	double start = pm_seconds();
	look(session, false);
	if (session->has_complained)
		return 1;
	double period =
		PM_MAX(SECONDS_PER_LOOK, (1 + REST_PER_WORK) * session->collector.look_seconds);
	return PM_MAX(0, start + period - pm_seconds());
}

// The output may be written many times, so if it is an input too, that means the file as it is now.
static struct pm_error *hold_old_output(struct pm_ledger *ledger, const char *output_path)
{
	struct pm_file_id output = pm_identify_file(output_path);
	PM_EACH(input, &ledger->inputs) {
		if (pm_names_file(&output, input->path))
			PM_TRY(pm_error_in(input->path,
					   pm_read_stream(input->path, &input->stream)));
	}
	return NULL;
}

static struct pm_error *start(struct session *session, const char *folder)
{
	struct pm_collector *collector = &session->collector;
	collector->folder = folder;
	collector->output_path = session->flags.output;
	collector->report_path = session->flags.report;
	collector->options = &session->flags.options;
	collector->extra_inputs = &session->extra_inputs;
	if (session->flags.dump_inputs)
		return pm_fail(PM_USAGE, "--dump-input-file-list is for merge");
	if (session->flags.options.kinds & ~PM_COLLECTED_KINDS)
		return pm_fail(PM_USAGE, "only instrumentation and BOLT profiles are collected");
	PM_TRY(pm_check_programs(&session->instr.options, session->flags.output));
	PM_TRY(pm_list_inputs(&session->flags, &(pm_arguments){0}, &session->extra_inputs));
	PM_TRY(hold_old_output(&session->extra_inputs, session->flags.output));
	pm_watch_signals(&session->signals);
	return pm_collector_open(collector);
}

// A failure is told once, when the output stops being current. It counts only if it lasts.
static void refresh_output(struct session *session)
{
	struct pm_ledger ledger = {0};
	struct pm_error *error = pm_collector_publish(&session->collector, &ledger);
	if (error && !session->is_stale) {
		pm_say_warnings(&ledger);
		pm_say("warning: %s; %s stays as it is for now", error->message,
		       session->flags.output);
	}
	session->is_stale = error != NULL;
	pm_error_free(error);
	pm_ledger_free(&ledger);
}

static struct pm_error *collect(void *context, struct pm_ledger *ledger)
{
	struct session *session = context;
	if (session->operands->len != 1)
		return pm_fail(PM_USAGE, "collect takes one directory");
	PM_TRY(start(session, session->operands->at[0]));
	for (double next_refresh = 0; !session->once;) {
		double rest = timed_look(session), now = pm_seconds();
		if (session->collector.has_news && now >= next_refresh) {
			refresh_output(session);
			next_refresh = pm_seconds() + REST_PER_WORK * (pm_seconds() - now);
		}
		if (pm_ends_process(pm_await_signal(&session->signals, rest, &(siginfo_t){0})))
			break;
	}
	if (session->collector.may_delete)
		look(session, true);
	PM_TRY(pm_collector_publish(&session->collector, ledger));
	if (!ledger->inputs.len)
		pm_say("%s holds no profiles; %s is as it was", session->collector.folder,
		       session->flags.output);
	return NULL;
}

static struct pm_error *make_spool(struct session *session)
{
	char *path = session->spool ? strdup(session->spool)
				    : pm_new_text("%s.spool-XXXXXX", session->flags.output);
	if (!path)
		return &pm_no_memory;
	if (session->spool ? (rmdir(path) == 0 || errno == ENOENT) && mkdir(path, 0700) == 0
			   : mkdtemp(path) != NULL)
		session->made_folder = realpath(path, NULL); // the programs may change directory
	struct pm_error *error = session->made_folder ? NULL : pm_error_in(path, pm_fail_errno());
	free(path);
	return error;
}

// With %m, the runtime adds to a file that is there, under a lock, and does not empty it first. So
// nothing is lost when a process id comes again, or when a parent and its child exit together.
static struct pm_error *point_programs_at_spool(const struct session *session)
{
	if (strchr(session->made_folder, '%'))
		return pm_fail(PM_USAGE,
			       "%s: the profiling runtime would misread the %% in this path; "
			       "choose another with --spool",
			       session->made_folder);
	char *pattern = pm_new_text("%s/%%p-%%m%s.profraw", session->made_folder,
				    session->continuous ? "%c" : "");
	bool set = pattern && setenv("LLVM_PROFILE_FILE", pattern, 1) == 0;
	free(pattern);
	return set ? NULL : &pm_no_memory;
}

// Until the command and all that it started have ended. Once the command has, an interruption ends
// the wait for the others.
static void supervise(struct session *session)
{
	struct pm_child *child = &session->child;
	bool is_interrupted = false, has_told = false;
	double ended = 0;
	for (double next_look = 0; pm_reap(child), child->has_descendants;) {
		double now = pm_seconds();
		ended = child->pid || !ended ? now : ended;
		if (now > ended + GRACE_SECONDS && is_interrupted)
			return;
		if (now > ended + GRACE_SECONDS && !has_told) {
			pm_say("waiting for processes that the command left running; interrupt to "
			       "stop waiting");
			has_told = true;
		}
		if (now >= next_look) {
			double rest = timed_look(session);
			now = pm_seconds();
			next_look = now + rest;
		}
		siginfo_t signal;
		int number = pm_await_signal(&session->signals, next_look - now, &signal);
		if (number && number != SIGCHLD)
			pm_forward_signal(child, &signal);
		is_interrupted |= pm_ends_process(number);
	}
}

static struct pm_error *run(void *context, struct pm_ledger *ledger)
{
	struct session *session = context;
	struct pm_collector *collector = &session->collector;
	if (!session->operands->len)
		return pm_fail(PM_USAGE, "no command to run");
	collector->may_delete = collector->owns_folder = collector->needs_files = true;
	PM_TRY(PM_PUSH(session->operands, NULL));
	PM_TRY(make_spool(session));
	PM_TRY(point_programs_at_spool(session));
	PM_TRY(start(session, session->made_folder));
	PM_TRY(pm_start_child(&session->child, session->operands->at, &session->signals));
	supervise(session);
	look(session, true);
	PM_TRY(pm_collector_publish(collector, ledger));
	if (!ledger->inputs.len)
		return pm_fail(PM_NOT_FOUND, "%s wrote no profile: is it instrumented?",
			       session->operands->at[0]);

	// The state may go only if no good file is left, or could still come, to be added to it.
	size_t skipped = 0;
	for (size_t i = 0; i < ledger->inputs.len - session->extra_inputs.inputs.len; i++)
		skipped += ledger->inputs.at[i].status == PM_SKIPPED;
	bool is_done = !session->child.has_descendants && collector->files.len == skipped;
	if (!is_done)
		return NULL;
	session->is_finished = true;
	return collector->files.len ? NULL : pm_spool_remove(&collector->spool);
}

static void tell_of_spool(const struct session *session)
{
	if (!session->made_folder || rmdir(session->made_folder) == 0 ||
	    access(session->made_folder, F_OK) != 0)
		return;
	if (session->is_finished)
		pm_say("the files that could not be merged are kept in %s", session->made_folder);
	else
		pm_say("all counts are kept in %s; 'profmill collect --once' on it writes them out",
		       session->made_folder);
}

static int perform(const struct pm_invocation *invocation, const struct pm_option *table,
		   struct pm_command_line line, pm_merge_work *work)
{
	struct session session = {.flags = {.options = PM_MERGE_DEFAULTS, .output = "-"},
				  .instr.options = PM_INSTR_MERGE_DEFAULTS,
				  .operands = &line.operands};
	const struct pm_option_group groups[] = {
		{"Options", table, &session},
		{"As for merge", pm_merge_table, &session.flags},
		{"Inputs and output", pm_run_table, &session.flags},
		{"Instrumentation profiles", pm_instr_merge_table, &session.instr, PM_INSTR_ONLY},
		{0},
	};
	line.groups = groups;
	session.flags.line = &line;
	session.flags.options.kinds = PM_COLLECTED_KINDS;
	int status;
	if (pm_start_command(invocation, &line, &status)) {
		session.flags.options.kind_options[PM_KIND_INSTR] =
			pm_instr_merge_options(&session.instr, session.flags.options.encoding);
		status = pm_merge_and_account(&session.flags, work, &session);
		tell_of_spool(&session);
	}
	pm_collector_close(&session.collector);
	pm_ledger_free(&session.extra_inputs);
	free(session.made_folder);
	pm_command_line_free(&line);
	return session.child.status ? session.child.status : status;
}

int pm_collect_command(const struct pm_invocation *invocation)
{
	struct pm_command_line line = {.usage = "collect DIRECTORY -o FILE [OPTION]...",
				       .about = "Merges the profiles that others write to a "
						"folder, until it is interrupted."};
	return perform(invocation, collect_table, line, collect);
}

int pm_run_command(const struct pm_invocation *invocation)
{
	struct pm_command_line line = {.usage = "run -o FILE [OPTION]... -- COMMAND [ARGUMENT]...",
				       .about = "Runs a command, and merges and deletes its raw "
						"profiles as they are written."};
	return perform(invocation, run_table, line, run);
}

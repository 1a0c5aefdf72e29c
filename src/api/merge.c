#include "api/call.h"

static struct pm_error *merge_to_file(struct pm_call *call, const char *path)
{
	struct pm_output output;
	PM_TRY(pm_output_open(&output, path));
	return pm_output_close(&output, pm_merge(&call->options, &call->ledger, &output));
}

struct pm_error *pm_merge_to_file(const struct pm_file *inputs, size_t count,
				  const struct pm_settings *settings, const char *path)
{
	struct pm_call call;
	return pm_call_end(&call, pm_call_begin(&call, inputs, count, settings, path)
					  ?: merge_to_file(&call, path));
}

struct pm_error *pm_merge_to_memory(const struct pm_file *inputs, size_t count,
				    const struct pm_settings *settings, void **ret_bytes,
				    size_t *ret_size)
{
	struct pm_call call;
	struct pm_buf bytes = {0};
	struct pm_output output = pm_output_to_memory(&bytes);
	struct pm_error *error = pm_call_begin(&call, inputs, count, settings, NULL);
	if (!error) // even an empty result is not NULL, so that it can be an input
		error = PM_RESERVE(&bytes, 1) ?: pm_merge(&call.options, &call.ledger, &output);
	if (error) {
		free(bytes.at);
		bytes = (struct pm_buf){0};
	}
	*ret_bytes = bytes.at;
	*ret_size = bytes.len;
	return pm_call_end(&call, error);
}

#include "sample/overlap_figures.h"
#include "sample/passes.h"

#include <inttypes.h>

enum { PART_ROWS = 1024 };

static const char *const side_names[PM_SIDES] = {"base", "test"};

static void put_samples(struct pm_buf *buf, pm_wide_sum samples)
{
	pm_put_decimal(buf, (uint64_t)PM_MIN(samples, UINT64_MAX));
}

static double common_share(const struct pm_likeness *likeness)
{
	pm_wide_sum either = likeness->all[PM_BASE] + likeness->all[PM_TEST] - likeness->common;
	return pm_share((double)likeness->common, (double)either);
}

static double unique_share(const struct pm_likeness *likeness, int side)
{
	return pm_share((double)likeness->unique[side], (double)likeness->all[side]);
}

static void put_share_line(struct pm_buf *buf, const char *label, double share)
{
	pm_put(buf, label);
	pm_put_percent(buf, share * 100, 3);
	pm_put_char(buf, '\n');
}

static void put_venn(struct pm_buf *buf, const char *label, const char *units,
		     const struct pm_venn *venn)
{
	uint64_t either = venn->both + venn->only[PM_BASE] + venn->only[PM_TEST];
	put_share_line(buf, label, pm_share((double)venn->both, (double)either));
	pm_printf(buf, "    overlap %s: %" PRIu64 "\n", units, venn->both);
	for (int side = 0; side < PM_SIDES; side++)
		pm_printf(buf, "    %s unique in %s profile: %" PRIu64 "\n", units,
			  side_names[side], venn->only[side]);
}

static void put_program(struct pm_buf *buf, const struct pm_likeness *program)
{
	put_share_line(buf, "  Whole program profile similarity: ", program->similarity);
	put_share_line(buf, "  Whole program sample overlap: ", common_share(program));
	for (int side = 0; side < PM_SIDES; side++) {
		pm_printf(buf, "    percentage of samples unique in %s", side_names[side]);
		put_share_line(buf, " profile: ", unique_share(program, side));
	}
	for (int side = 0; side < PM_SIDES; side++) {
		pm_printf(buf, "    total samples in %s profile: ", side_names[side]);
		put_samples(buf, program->all[side]);
		pm_put_char(buf, '\n');
	}
	put_venn(buf, "  Function overlap: ", "functions", &program->functions);
	put_venn(buf, "  Hot-function overlap: ", "hot functions", &program->hot_functions);
	put_venn(buf, "  Hot-block overlap: ", "hot blocks", &program->hot_lines);
}

static const char heading[] =
	"Function-level details:\n"
	"Base weight    Test weight    Similarity   Overlap   Base unique   Test unique   "
	"Base samples   Test samples   Function name\n";

// Where each column ends.
static const uint8_t stops[] = {15, 30, 43, 53, 67, 81, 96, 111};

static void put_row(struct pm_buf *buf, const struct pm_function_likeness *row,
		    const struct pm_likeness *program)
{
	const struct pm_likeness *own = &row->likeness;
	const double shares[] = {pm_weight(own, program, PM_BASE),
				 pm_weight(own, program, PM_TEST),
				 own->similarity,
				 common_share(own),
				 unique_share(own, PM_BASE),
				 unique_share(own, PM_TEST)};
	size_t start = buf->len;
	for (size_t column = 0; column < PM_COUNT(stops); column++) {
		if (column < PM_COUNT(shares))
			pm_put_percent(buf, shares[column] * 100, 2);
		else
			put_samples(buf, own->all[column - PM_COUNT(shares)]);
		size_t width = buf->len - start;
		pm_put_bytes(buf, "                ",
			     width < stops[column] ? PM_MIN(stops[column] - width, 16) : 1);
	}
	pm_put_context(buf, row->function, pm_put_str);
	pm_put_char(buf, '\n');
}

struct table {
	const struct pm_likeness *program;
	const pm_keyed_list *rows;
};

static struct pm_error *put_rows(void *context, size_t part, struct pm_buf *buf)
{
	const struct table *table = context;
	for (size_t i = part * PART_ROWS; i < PM_MIN((part + 1) * PART_ROWS, table->rows->len); i++)
		put_row(buf, table->rows->at[i].item, table->program);
	return NULL;
}

struct pm_error *pm_print_sample_overlap(const struct pm_overlap_job *job,
					 const struct pm_likeness *program,
					 const pm_keyed_list *listed, struct pm_output *output)
{
	struct pm_buf buf = {0};
	for (int side = 0; side < PM_SIDES; side++) {
		if (!program->all[side])
			pm_printf(&buf, "Sum of sample counts for profile %s is 0.\n",
				  job->files[side].path);
	}
	if (!program->all[PM_BASE] || !program->all[PM_TEST])
		return pm_output_drain(output, &buf);
	pm_put_overlap_title(&buf, job);
	put_program(&buf, program);
	pm_put(&buf, listed->len ? heading : "");
	PM_TRY(pm_output_drain(output, &buf));
	return pm_output_parts(output, job->pool,
			       &(struct pm_parts){pm_div_up(listed->len, PART_ROWS), put_rows, NULL,
						  &(struct table){program, listed}});
}

#include "bolt/traits.h"

#include "base/simd.h"

static const struct pm_input *first_input(const struct pm_name *value)
{
	return value->data;
}

static struct pm_error *note_locked(struct pm_traits *traits, enum pm_bolt_trait trait,
				    struct pm_str text, const struct pm_input *input)
{
	struct pm_name *value =
		pm_intern(&traits->set, &traits->arena, pm_hash(text) + trait, text);
	if (!value)
		return &pm_no_memory;
	if (!first_input(value))
		PM_TRY(PM_PUSH(&traits->values[trait], value));
	if (!first_input(value) || input < first_input(value))
		value->data = (void *)input;
	return NULL;
}

struct pm_error *pm_note_trait(struct pm_traits *traits, enum pm_bolt_trait trait,
			       struct pm_str value, const struct pm_input *input)
{
	if (!value.len)
		return NULL;
	pm_acquire(&traits->lock);
	struct pm_error *error = note_locked(traits, trait, value, input);
	pm_release(&traits->lock);
	return error;
}

struct pm_error *pm_note_traits(struct pm_traits *traits, enum pm_bolt_trait trait,
				struct pm_str list, char separator, const struct pm_input *input)
{
	while (list.len) {
		struct pm_str item = pm_str_trim(pm_str_split(&list, separator));
		PM_TRY(pm_note_trait(traits, trait, item, input));
	}
	return NULL;
}

// The value, other than `except`, that the inputs have first; or NULL.
static const struct pm_name *first_value(const struct pm_traits *traits, enum pm_bolt_trait trait,
					 const struct pm_name *except)
{
	const struct pm_name *first = NULL;
	PM_EACH(value, &traits->values[trait]) {
		const struct pm_input *input = first_input(*value);
		if (*value != except && (!first || input < first_input(first)))
			first = *value;
	}
	return first;
}

struct pm_str pm_first_trait(const struct pm_traits *traits, enum pm_bolt_trait trait)
{
	const struct pm_name *first = first_value(traits, trait, NULL);
	return first ? pm_name_str(first) : pm_str("");
}

// merge-fdata's words, where it has any.
static const char *const complaints[] = {
	[PM_TRAIT_FORMAT] = "cannot mix YAML and legacy formats",
	[PM_TRAIT_BOLTED] = "cannot mix profile with and without boltedcollection",
	[PM_TRAIT_NO_LBR] = "cannot mix profile with and without no_lbr",
	[PM_TRAIT_YAML_SORT] = "cannot merge brstack profile with non-brstack profile",
	[PM_TRAIT_HASH_FUNCTION] = "cannot merge profiles with different hash functions",
	[PM_TRAIT_DFS_ORDER] = "cannot merge profiles with and without dfs-order",
	[PM_TRAIT_EVENT_LIST] = "merging profiles with different sampling events",
	[PM_TRAIT_BINARY] = "merging profiles of different binaries",
	[PM_TRAIT_BUILD_ID] = "build-ids in merged profiles do not match",
};

struct pm_error *pm_check_traits(const struct pm_traits *traits)
{
	for (enum pm_bolt_trait trait = 0; trait < PM_TRAIT_EVENT_LIST; trait++) {
		const struct pm_name *one = first_value(traits, trait, NULL);
		const struct pm_name *other = first_value(traits, trait, one);
		if (one && other)
			return pm_fail(PM_INCOMPATIBLE, "%s: %s (%s), %s (%s)", complaints[trait],
				       first_input(one)->path, one->text, first_input(other)->path,
				       other->text);
	}
	return NULL;
}

struct pm_error *pm_warn_of_traits(const struct pm_traits *traits, struct pm_ledger *ledger)
{
	static const struct pm_topic topics[] = {
		[PM_TRAIT_EVENT_LIST] = {"different-events", NULL, PM_WARN},
		[PM_TRAIT_BINARY] = {"different-binaries", NULL, PM_WARN},
		[PM_TRAIT_BUILD_ID] = {"different-build-ids", NULL, PM_WARN},
	};
	for (enum pm_bolt_trait trait = PM_TRAIT_EVENT_LIST; trait < PM_TRAIT_EVENT; trait++) {
		const struct pm_name *first = first_value(traits, trait, NULL);
		PM_EACH(value, &traits->values[trait]) {
			if (!first || *value == first)
				continue;
			PM_TRY(pm_notify(ledger,
					 (struct pm_notice){&topics[trait], first_input(*value)},
					 "%s: it has '%.*s', but %s has '%.*s'", complaints[trait],
					 PM_STR_ARG(pm_name_str(*value)), first_input(first)->path,
					 PM_STR_ARG(pm_name_str(first))));
		}
	}
	return NULL;
}

void pm_put_traits(struct pm_buf *buf, struct pm_traits *traits, enum pm_bolt_trait trait,
		   const char *separator)
{
	PM_SORT(&traits->values[trait], pm_compare_names);
	PM_EACH(value, &traits->values[trait]) {
		pm_put(buf, value == traits->values[trait].at ? "" : separator);
		pm_put_str(buf, pm_name_str(*value));
	}
}

void pm_traits_free(struct pm_traits *traits)
{
	for (size_t i = 0; i < PM_TRAIT_COUNT; i++)
		free(traits->values[i].at);
	pm_set_free(&traits->set);
	pm_arena_free(&traits->arena);
}

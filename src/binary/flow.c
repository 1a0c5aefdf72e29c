#include "binary/flow.h"

struct mnemonic {
	const char *name; // "*" stands for any ending
	enum pm_flow_type type;
};

// The first that matches counts.
static const struct mnemonic x86[] = {
	{"jmp*", PM_FLOW_JUMP},
	{"j*", PM_FLOW_BRANCH},
	{"call*", PM_FLOW_CALL},
	{"ret*", PM_FLOW_RETURN},
	{"loop*", PM_FLOW_BRANCH},
	{"ud2", PM_FLOW_JUMP},
	{0},
};

static const struct mnemonic aarch64[] = {
	{"b", PM_FLOW_JUMP},	 {"br", PM_FLOW_JUMP},	   {"bra*", PM_FLOW_JUMP},
	{"bl", PM_FLOW_CALL},	 {"blr*", PM_FLOW_CALL},   {"ret*", PM_FLOW_RETURN},
	{"b.*", PM_FLOW_BRANCH}, {"bc.*", PM_FLOW_BRANCH}, {"cb*", PM_FLOW_BRANCH},
	{"tbz", PM_FLOW_BRANCH}, {"tbnz", PM_FLOW_BRANCH}, {0},
};

static const char *const x86_prefixes[] = {"rep*", "bnd",    "notrack", "cs",
					   "ds",   "data16", "addr32",	"rex*"};

static bool matches(struct pm_str word, const char *name)
{
	size_t i = 0;
	while (i < word.len && name[i] && name[i] == word.at[i])
		i++;
	return name[i] == '*' || (i == word.len && !name[i]);
}

static bool is_prefix(struct pm_str word)
{
	for (size_t i = 0; i < PM_COUNT(x86_prefixes); i++) {
		if (matches(word, x86_prefixes[i]))
			return true;
	}
	return false;
}

static struct pm_str take_word(struct pm_str *text)
{
	struct pm_str word = *text = pm_str_trim(*text);
	for (word.len = 0; word.len < text->len && !pm_is_space(word.at[word.len]);)
		word.len++;
	*text = pm_str_from(*text, word.len);
	return word;
}

// A target that is known is the last operand, a bare address.
static uint64_t target_in(struct pm_str operands)
{
	struct pm_str word;
	uint64_t target;
	do
		word = take_word(&operands);
	while (word.len && word.at[word.len - 1] == ',');
	return pm_parse_hex(word, &target) ? target : PM_NO_ADDRESS;
}

bool pm_knows_flow(const struct pm_elf *elf)
{
	unsigned machine = elf->header.e_machine;
	return machine == EM_X86_64 || machine == EM_386 || machine == EM_AARCH64;
}

struct pm_flow pm_flow_of(const struct pm_elf *elf, struct pm_str text)
{
	const struct mnemonic *known = elf->header.e_machine == EM_AARCH64 ? aarch64 : x86;
	struct pm_str word = take_word(&text);
	while (known == x86 && is_prefix(word))
		word = take_word(&text);
	while (known->name && !matches(word, known->name))
		known++;
	bool has_target = known->type == PM_FLOW_BRANCH || known->type == PM_FLOW_JUMP;
	return (struct pm_flow){known->type, has_target ? target_in(text) : PM_NO_ADDRESS};
}

// Every variant that this processor can run, against plain code.
#include "base/simd.h"
#include "unit.h"

#include <md5.h>

static void md5_matches_libmd_at_every_length(void **state)
{
	(void)state;
	enum { TEXTS = 300 };
	uint64_t seed = 1, got[TEXTS];
	char bytes[2 * TEXTS];
	struct pm_str texts[TEXTS];
	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = (char)next_random(&seed);
	for (size_t i = 0; i < TEXTS; i++)
		texts[i] = (struct pm_str){bytes + i, i * 7 % TEXTS};

	const struct pm_simd *simd;
	for (size_t variant = 0; (simd = pm_simd_variant(variant)); variant++) {
		simd->md5(texts, TEXTS, got);
		for (size_t i = 0; i < TEXTS; i++) {
			MD5_CTX context;
			uint8_t digest[MD5_DIGEST_LENGTH];
			MD5Init(&context);
			MD5Update(&context, (const uint8_t *)texts[i].at, texts[i].len);
			MD5Final(digest, &context);
			assert_int_equal(got[i], pm_load64(digest, PM_LITTLE));
		}
	}
}

static void digests_agree_and_see_every_byte(void **state)
{
	(void)state;
	uint8_t bytes[3000] = {0};
	struct pm_digest before = pm_digest_of(bytes, sizeof(bytes));
	for (size_t i = 0; i < sizeof(bytes); i++) {
		bytes[i] = 1;
		struct pm_digest expected = pm_digest_of(bytes, sizeof(bytes));
		assert_false(pm_digest_matches(&before, &expected));
		const struct pm_simd *simd;
		for (size_t variant = 0; (simd = pm_simd_variant(variant)); variant++) {
			struct pm_digest got = {0};
			simd->digest(&got, bytes, sizeof(bytes));
			assert_true(pm_digest_matches(&got, &expected));
		}
		bytes[i] = 0;
	}
}

static void packed_lines_add_up_and_saturate(void **state)
{
	(void)state;
	enum { LINES = 50, COUNTS = LINES * PM_LINE_COUNTS };
	const struct pm_simd *simd;
	for (size_t variant = 0; (simd = pm_simd_variant(variant)); variant++) {
		uint64_t seed = 2, sums[COUNTS] = {0}, expected[COUNTS] = {0};
		size_t saturated = 0;
		for (int run = 0; run < 200; run++) {
			uint64_t counts[COUNTS], packed[COUNTS], bits = 0, expected_bits = 0;
			uint32_t numbers[LINES];
			for (size_t i = 0; i < COUNTS; i++) {
				counts[i] = next_random(&seed) % 9 ? 0 : random_magnitude(&seed);
				saturated += pm_accumulate(&expected[i], counts[i], 1);
				expected_bits |= counts[i];
			}
			size_t kept = simd->pack_lines(counts, LINES, 0, packed, numbers, &bits);
			assert_in_range(kept, 1, LINES - 1);
			assert_int_equal(bits, expected_bits);
			simd->add_lines(sums, packed, numbers, kept);
		}
		assert_true(saturated > 0);
		assert_memory_equal(sums, expected, sizeof(sums));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(md5_matches_libmd_at_every_length),
		cmocka_unit_test(digests_agree_and_see_every_byte),
		cmocka_unit_test(packed_lines_add_up_and_saturate),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

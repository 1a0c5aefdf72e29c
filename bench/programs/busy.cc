// A program to record: templates that inline deeply, on two threads, until it is stopped.
#include <algorithm>
#include <map>
#include <random>
#include <regex>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

namespace
{

std::string make_text(std::mt19937 &random)
{
	std::ostringstream text;
	for (int word = 0; word < 400; word++) {
		for (auto letters = 2 + random() % 7; letters; letters--)
			text << static_cast<char>('a' + random() % 6);
		text << (random() % 5 ? ' ' : '@') << random() % 1000 << ' ';
	}
	return text.str();
}

std::size_t count_matches(const std::string &text, const std::regex &pattern)
{
	std::map<std::string, int> counts;
	for (std::sregex_iterator match(text.begin(), text.end(), pattern), end; match != end;
	     ++match)
		counts[match->str()]++;
	return counts.size();
}

std::size_t rank_words(const std::string &text)
{
	std::istringstream stream(text);
	std::unordered_map<std::string, double> scores;
	for (std::string word; stream >> word;)
		scores[word] += 1.0 / static_cast<double>(word.size());
	std::vector<std::pair<std::string, double>> ranked(scores.begin(), scores.end());
	std::stable_sort(ranked.begin(), ranked.end());
	return ranked.size();
}

void work()
{
	std::mt19937 random(std::random_device{}());
	for (volatile std::size_t sum = 0;;) {
		const std::regex pattern("(ab|[c-f])+@" + std::to_string(random() % 10) + "\\d*");
		const std::string text = make_text(random);
		sum = sum + count_matches(text, pattern) + rank_words(text);
	}
}

} // namespace

int main() // NOLINT(bugprone-exception-escape): it may end that way
{
	const std::thread other(work);
	work();
}

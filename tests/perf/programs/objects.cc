// What C lacks: templates that inline deeply, and virtual calls.
#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace
{

struct Shape {
	virtual ~Shape() = default;
	virtual int area() const = 0;
};

template <int Sides> class Polygon : public Shape
{
	int side;

      public:
	explicit Polygon(int length) : side(length)
	{
	}

	int area() const override
	{
		return Sides * side * side / 4;
	}
};

} // namespace

int main(int count, char **)
{
	std::vector<std::unique_ptr<Shape>> shapes;
	for (int i = 0; i < 10 * count; i++) {
		if (i % 3)
			shapes.push_back(std::make_unique<Polygon<3>>(i * 7 % 11));
		else
			shapes.push_back(std::make_unique<Polygon<6>>(i * 5 % 13));
	}
	std::sort(shapes.begin(), shapes.end(),
		  [](const auto &a, const auto &b) { return a->area() < b->area(); });
	std::map<std::string, int> counts;
	for (const auto &shape : shapes)
		counts[std::to_string(shape->area())]++;
	return counts.empty();
}

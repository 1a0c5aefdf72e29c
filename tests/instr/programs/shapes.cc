// Virtual calls, for vtable profiles.
struct Shape {
	virtual int sides() const = 0;
};

struct Triangle : Shape {
	int sides() const override
	{
		return 3;
	}
};

struct Square : Shape {
	int sides() const override
	{
		return 4;
	}
};

int main()
{
	static Triangle triangle;
	static Square square;
	int sum = 0;
	for (int i = 0; i < 100; i++) {
		Shape *volatile shape = i % 4 ? static_cast<Shape *>(&triangle) : &square;
		sum += shape->sides();
	}
	return sum != 325;
}

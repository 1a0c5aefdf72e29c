#[inline(never)]
fn steps(mut number: u64) -> u64 {
    let mut count = 0;
    while number != 1 {
        number = if number % 2 == 0 { number / 2 } else { 3 * number + 1 };
        count += 1;
    }
    count
}

fn main() {
    println!("{}", (1..=777).map(steps).sum::<u64>());
}

#[test]
fn six() {
    assert_eq!(steps(6), 8);
}

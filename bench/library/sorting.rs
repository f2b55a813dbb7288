// Sorts a million random numbers of so many bits, stably, five times.
pub fn sort_numbers(bits: u64) {
    let mut state = 1u64;
    for _ in 0..5 {
        let mut numbers = Vec::with_capacity(1_000_000);
        for _ in 0..1_000_000 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            numbers.push(state >> (64 - bits));
        }
        numbers.sort();
        println!("{}", numbers.iter().fold(0u64, |hash, n| hash.wrapping_mul(31).wrapping_add(*n)));
    }
}

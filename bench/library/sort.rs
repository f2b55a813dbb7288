// Sorts a million random numbers, stably, five times.
mod sorting;

fn main() {
    sorting::sort_numbers(53);
}

// Sorts a million numbers that have 16 values, stably, five times.
mod sorting;

fn main() {
    sorting::sort_numbers(4);
}

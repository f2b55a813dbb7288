// Formats records as lines of text, splits and parses them again, and builds a report.
mod random;

use std::fmt::Write;

use random::Random;

struct Record {
    name: String,
    count: i64,
    price: f64,
}

fn write_table(rows: u32, random: &mut Random) -> String {
    let fruits = ["apple", "banana", "cherry", "damson", "elderberry"];
    let mut text = String::new();
    for row in 0..rows {
        let fruit = fruits[random.index(5)];
        let (count, cents) = (random.below(2000) as i64 - 500, random.below(10_000));
        writeln!(text, "{fruit}_{row}, {count}, {}.{:02}", cents / 100, cents % 100).unwrap();
    }
    text
}

fn parse_record(line: &str) -> Option<Record> {
    let mut fields = line.split(',');
    let name = fields.next()?.trim().to_ascii_uppercase();
    let count = fields.next()?.trim().parse::<i64>().ok()?;
    let price = fields.next()?.trim().parse::<f64>().ok()?;
    Some(Record { name, count, price })
}

fn report(records: &[Record]) -> String {
    let lines: Vec<String> = records
        .iter()
        .filter(|record| record.count > 0 && record.name.contains("RR"))
        .map(|record| format!("{:<20}{:>6}", record.name.replace("_", " #"), record.count))
        .collect();
    lines.join("\n")
}

fn main() {
    let mut random = Random::new(16);
    for _ in 0..14 {
        let text = write_table(40_000, &mut random);
        let records: Vec<Record> = text.lines().filter_map(parse_record).collect();
        let worth: f64 = records.iter().map(|record| record.count as f64 * record.price).sum();
        let hash =
            report(&records).bytes().fold(0u32, |hash, byte| hash.rotate_left(3) ^ byte as u32);
        println!("{} {worth:.2} {hash}", records.len());
    }
}

// Sorts records by one key, by two, and by their derived order.
mod random;

use random::Random;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Employee {
    age: u8,
    department: u16,
    salary: u32,
    id: u64,
}

fn hire(count: u64, random: &mut Random) -> Vec<Employee> {
    let mut staff = Vec::new();
    for id in 0..count {
        staff.push(Employee {
            age: 18 + random.below(50) as u8,
            department: random.below(200) as u16,
            salary: 20_000 + random.below(100_000),
            id,
        });
    }
    staff
}

fn fingerprint(staff: &[Employee]) -> u64 {
    staff.iter().fold(0u64, |hash, employee| hash.wrapping_mul(31).wrapping_add(employee.id))
}

fn main() {
    let mut random = Random::new(11);
    for _ in 0..10 {
        let mut staff = hire(150_000, &mut random);

        staff.sort_by_key(|employee| employee.salary);
        let median = staff[staff.len() / 2].salary;
        println!("{median} {}", fingerprint(&staff));

        staff.sort_by(|a, b| a.department.cmp(&b.department).then(b.age.cmp(&a.age)));
        println!("{}", fingerprint(&staff));

        staff.sort();
        println!("{}", fingerprint(&staff));
    }
}

// Answers questions about a list of orders with chains of adaptors and closures.
mod random;

use random::Random;

struct Order {
    customer: u32,
    quantity: u32,
    price: u32,
    shipped: bool,
}

fn revenue(orders: &[Order], least: u32) -> u64 {
    orders
        .iter()
        .filter(|order| order.shipped && order.quantity >= least)
        .map(|order| order.quantity as u64 * order.price as u64)
        .sum()
}

fn rises(prices: &[u32], by: u32) -> usize {
    prices.iter().zip(prices.iter().skip(1)).filter(|&(a, b)| *b > *a + by).count()
}

fn weighted(prices: &[u32]) -> u64 {
    prices
        .iter()
        .rev()
        .step_by(3)
        .enumerate()
        .fold(0u64, |total, (i, &price)| total + i as u64 * price as u64)
}

fn within_budget(prices: &[u32], budget: u64) -> usize {
    let running = prices.iter().scan(0u64, |spent, &price| {
        *spent += price as u64;
        Some(*spent)
    });
    running.take_while(|&spent| spent <= budget).count()
}

fn parcels(orders: &[Order], mask: u32) -> u32 {
    orders
        .iter()
        .flat_map(|order| 0..order.quantity / 4)
        .chain(0..mask)
        .fold(0, |hash, n| hash ^ (n + mask))
}

fn main() {
    let mut random = Random::new(15);
    let orders: Vec<Order> = (0..20_000)
        .map(|_| Order {
            customer: random.below(500),
            quantity: random.below(20),
            price: random.below(1000),
            shipped: random.below(4) != 0,
        })
        .collect();
    let mut checksum = 0u64;
    for _ in 0..1200 {
        let pick = random.below(500);
        let prices: Vec<u32> = orders.iter().map(|order| order.price + pick).collect();
        let largest =
            orders.iter().filter(|order| order.customer == pick).max_by_key(|order| order.price);
        checksum += revenue(&orders, pick % 20) + weighted(&prices) + parcels(&orders, pick) as u64;
        checksum += (rises(&prices, pick) + within_budget(&prices, 9_000_000)) as u64;
        checksum += largest.map_or(0, |order| order.quantity as u64);
    }
    println!("{checksum}");
}

// Sieves primes, then counts twin primes, the widest gap and Goldbach's pairs.
mod random;

use random::Random;

fn sieve(limit: usize) -> Vec<bool> {
    let mut is_prime = vec![true; limit + 1];
    is_prime[0] = false;
    is_prime[1] = false;
    let mut n = 2;
    while n * n <= limit {
        if is_prime[n] {
            let mut multiple = n * n;
            while multiple <= limit {
                is_prime[multiple] = false;
                multiple += n;
            }
        }
        n += 1;
    }
    is_prime
}

fn goldbach_pairs(even: usize, primes: &[usize], is_prime: &[bool]) -> u32 {
    let mut pairs = 0;
    for &prime in primes {
        if prime > even / 2 {
            break;
        }
        if is_prime[even - prime] {
            pairs += 1;
        }
    }
    pairs
}

fn main() {
    let mut random = Random::new(3);
    for _ in 0..35 {
        let limit = 2_000_000 + 2 * random.index(1000);
        let is_prime = sieve(limit);
        let primes: Vec<usize> = (0..=limit).filter(|&n| is_prime[n]).collect();
        let (mut twins, mut widest) = (0, 0);
        for i in 1..primes.len() {
            let gap = primes[i] - primes[i - 1];
            if gap == 2 {
                twins += 1;
            }
            widest = widest.max(gap);
        }
        println!("{} {twins} {widest} {}", primes.len(), goldbach_pairs(limit, &primes, &is_prime));
    }
}

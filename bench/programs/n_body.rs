// Moves 16 bodies under their gravity, and prints their energy before and after.
mod random;

use random::Random;

struct Body {
    position: [f64; 3],
    velocity: [f64; 3],
    mass: f64,
}

fn offset(from: &Body, to: &Body) -> [f64; 3] {
    let mut delta = [0.0f64; 3];
    for axis in 0..3 {
        delta[axis] = to.position[axis] - from.position[axis];
    }
    delta
}

fn length_squared(v: &[f64; 3]) -> f64 {
    v[0] * v[0] + v[1] * v[1] + v[2] * v[2]
}

fn energy(bodies: &[Body]) -> f64 {
    let mut total = 0.0f64;
    for i in 0..bodies.len() {
        total += 0.5 * bodies[i].mass * length_squared(&bodies[i].velocity);
        for j in i + 1..bodies.len() {
            let distance = (length_squared(&offset(&bodies[i], &bodies[j])) + 0.01).sqrt();
            total -= bodies[i].mass * bodies[j].mass / distance;
        }
    }
    total
}

fn advance(bodies: &mut [Body], dt: f64) {
    for i in 0..bodies.len() {
        for j in i + 1..bodies.len() {
            let delta = offset(&bodies[i], &bodies[j]);
            let squared = length_squared(&delta) + 0.01;
            let pull = dt / (squared * squared.sqrt());
            let (mass_i, mass_j) = (bodies[i].mass, bodies[j].mass);
            for axis in 0..3 {
                bodies[i].velocity[axis] += delta[axis] * mass_j * pull;
                bodies[j].velocity[axis] -= delta[axis] * mass_i * pull;
            }
        }
    }
    for body in bodies.iter_mut() {
        for axis in 0..3 {
            body.position[axis] += dt * body.velocity[axis];
        }
    }
}

fn main() {
    let mut random = Random::new(1);
    let mut bodies = Vec::new();
    for _ in 0..16 {
        bodies.push(Body {
            position: [random.unit() * 9.0, random.unit() * 9.0, random.unit() * 9.0],
            velocity: [random.unit() - 0.5, random.unit() - 0.5, random.unit() - 0.5],
            mass: random.unit() + 0.1,
        });
    }
    println!("{:.9}", energy(&bodies));
    for _ in 0..300_000 {
        advance(&mut bodies, 0.001);
    }
    println!("{:.9}", energy(&bodies));
}

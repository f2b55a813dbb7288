// Traces rays among shiny spheres, passing small vectors by value through operators.
mod random;

use std::ops::{Add, Mul, Sub};

use random::Random;

#[derive(Clone, Copy)]
struct Vector {
    x: f32,
    y: f32,
    z: f32,
}

fn vector(x: f32, y: f32, z: f32) -> Vector {
    Vector { x, y, z }
}

impl Add for Vector {
    type Output = Vector;
    fn add(self, other: Vector) -> Vector {
        vector(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl Sub for Vector {
    type Output = Vector;
    fn sub(self, other: Vector) -> Vector {
        vector(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl Mul<f32> for Vector {
    type Output = Vector;
    fn mul(self, factor: f32) -> Vector {
        vector(self.x * factor, self.y * factor, self.z * factor)
    }
}

impl Vector {
    fn dot(self, other: Vector) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    fn normalized(self) -> Vector {
        self * (1.0 / self.dot(self).sqrt())
    }
}

#[derive(Clone, Copy)]
struct Ray {
    origin: Vector,
    direction: Vector,
}

struct Sphere {
    centre: Vector,
    radius: f32,
    colour: Vector,
}

impl Sphere {
    fn distance(&self, ray: Ray) -> Option<f32> {
        let offset = self.centre - ray.origin;
        let along = offset.dot(ray.direction);
        let discriminant = along * along - offset.dot(offset) + self.radius * self.radius;
        if discriminant < 0.0 {
            return None;
        }
        let distance = along - discriminant.sqrt();
        if distance > 0.001 { Some(distance) } else { None }
    }
}

fn nearest(scene: &[Sphere], ray: Ray) -> Option<(f32, &Sphere)> {
    let mut best: Option<(f32, &Sphere)> = None;
    for sphere in scene {
        let Some(distance) = sphere.distance(ray) else { continue };
        if best.is_none_or(|(least, _)| distance < least) {
            best = Some((distance, sphere));
        }
    }
    best
}

fn trace(scene: &[Sphere], ray: Ray, bounces: u32) -> Vector {
    let Some((distance, sphere)) = nearest(scene, ray) else {
        return vector(0.2, 0.3, 0.5) * (1.0 + ray.direction.y);
    };
    let origin = ray.origin + ray.direction * distance;
    let normal = (origin - sphere.centre).normalized();
    let sun = vector(1.0, 2.0, -1.0).normalized();
    let is_lit = nearest(scene, Ray { origin, direction: sun }).is_none();
    let colour = sphere.colour * (if is_lit { normal.dot(sun).max(0.1) } else { 0.1 });
    if bounces == 0 {
        return colour;
    }
    let direction = ray.direction - normal * (2.0 * ray.direction.dot(normal));
    colour + trace(scene, Ray { origin, direction }, bounces - 1) * 0.5
}

fn main() {
    let mut random = Random::new(17);
    let mut unit = || random.unit() as f32;
    let mut scene = Vec::new();
    for _ in 0..30 {
        let centre = vector(unit() * 10.0 - 5.0, unit() * 10.0 - 5.0, unit() * 6.0 + 8.0);
        scene.push(Sphere { centre, radius: 0.5 + unit(), colour: vector(unit(), unit(), unit()) });
    }
    let size = 800;
    let mut brightness = 0u64;
    for row in 0..size {
        for column in 0..size {
            let (x, y) = (column as f32 / size as f32 - 0.5, 0.5 - row as f32 / size as f32);
            let ray =
                Ray { origin: vector(0.0, 0.0, 0.0), direction: vector(x, y, 1.0).normalized() };
            brightness += trace(&scene, ray, 4).dot(vector(77.0, 150.0, 29.0)) as u64;
        }
    }
    println!("{brightness}");
}

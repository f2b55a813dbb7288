// Counts the words of a text in a map, and prints the most frequent.
mod random;

use std::collections::HashMap;

use random::Random;

fn make_word(random: &mut Random) -> String {
    let mut word = String::new();
    for _ in 0..2 + random.below(8) {
        word.push((b'a' + random.below(26) as u8) as char);
    }
    word
}

fn make_text(words: usize, random: &mut Random) -> String {
    let vocabulary: Vec<String> = (0..20_000).map(|_| make_word(random)).collect();
    let mut text = String::new();
    for _ in 0..words {
        let rarest = 1 + random.index(vocabulary.len());
        text.push_str(&vocabulary[random.index(rarest)]);
        text.push(if random.below(12) == 0 { '\n' } else { ' ' });
    }
    text
}

fn count_words(text: &str) -> HashMap<String, u32> {
    let mut counts = HashMap::new();
    for word in text.split_whitespace() {
        *counts.entry(word.to_string()).or_insert(0) += 1;
    }
    counts
}

fn main() {
    let mut random = Random::new(9);
    for _ in 0..4 {
        let text = make_text(600_000, &mut random);
        let mut ranking: Vec<(String, u32)> = count_words(&text).into_iter().collect();
        ranking.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        println!("{} different words", ranking.len());
        for (word, count) in ranking.iter().take(5) {
            println!("{count:>6} {word}");
        }
    }
}

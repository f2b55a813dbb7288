//! Types at the explorer, and makes an SVG of its screen.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use pty_process::blocking::Command;
use vt100::{Cell, Color, Screen};

use crate::terminal::Terminal;

/// In pixels.
const CELL: (usize, usize) = (9, 18);
const MARGIN: usize = 12;

#[derive(Args)]
pub struct Picture {
    /// The program to explore
    file: PathBuf,

    /// What to type; `⏎`, `⇥` and `⎋` stand for Enter, Tab and Esc
    keys: String,

    #[arg(long, default_value_t = 120)]
    columns: u16,

    #[arg(long, default_value_t = 32)]
    rows: u16,

    /// Dark text on a light background
    #[arg(long)]
    light: bool,
}

impl Picture {
    pub fn take(&self, explorer: &Path) -> Result<String> {
        let command = Command::new(explorer).arg(&self.file).env_remove("NO_COLOR");
        let mut terminal = Terminal::start(command, (self.columns, self.rows))?;
        terminal.settle()?;
        for key in self.keys.chars() {
            let key = [('⏎', '\r'), ('⇥', '\t'), ('⎋', '\x1b')]
                .iter()
                .find(|it| it.0 == key)
                .map_or(key, |it| it.1);
            terminal.press(&key.to_string())?;
            terminal.next(|_| true)?;
            terminal.settle()?;
        }
        let [dark, light] = ["#16181d", if self.light { "#ffffff" } else { "#d8dadf" }];
        Ok(svg(terminal.screen(), if self.light { [dark, light] } else { [light, dark] }))
    }
}

/// `defaults` are the colours of the text and of the background.
fn svg(screen: &Screen, defaults: [&str; 2]) -> String {
    let (rows, columns) = (screen.size().0.get(), screen.size().1.get());
    let (width, height) =
        (usize::from(columns) * CELL.0 + 2 * MARGIN, usize::from(rows) * CELL.1 + 2 * MARGIN);
    let (mut backs, mut texts) = (String::new(), String::new());
    for row in 0..rows {
        let cells = (0..columns)
            .filter_map(|column| Some((usize::from(column), screen.cell(row, column)?)));
        let cells: Vec<_> = cells
            .map(|(column, cell)| (MARGIN + column * CELL.0, cell, look(cell, defaults)))
            .collect();
        let y = MARGIN + usize::from(row) * CELL.1;
        for run in
            cells.chunk_by(|one, next| one.2.1 == next.2.1).filter(|run| run[0].2.1 != defaults[1])
        {
            let (x, width, fill) = (run[0].0, run.len() * CELL.0, &run[0].2.1);
            _ = writeln!(
                backs,
                r#"<rect x="{x}" y="{y}" width="{width}" height="{}" fill="{fill}"/>"#,
                CELL.1
            );
        }
        // A font's own spacing is trusted only within a short word of ASCII.
        let is_plain = |cell: &Cell| {
            cell.has_contents() && cell.contents().bytes().all(|it| it.is_ascii_graphic())
        };
        let words =
            cells.chunk_by(|one, next| one.2 == next.2 && is_plain(one.1) && is_plain(next.1));
        for word in words.filter(|word| !word[0].1.contents().trim().is_empty()) {
            let text: String = word.iter().map(|it| it.1.contents()).collect();
            let text = text.replace('&', "&amp;").replace('<', "&lt;");
            _ = write!(
                texts,
                r#"<text x="{}" y="{}"{}>{text}</text>"#,
                word[0].0,
                y + 14,
                word[0].2.0
            );
        }
        texts.push('\n');
    }
    let [ink, paper] = defaults;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{width}\" \
         height=\"{height}\" font-family=\"DejaVu Sans Mono, Menlo, monospace\" font-size=\"15\" fill=\"{ink}\">\n\
         <rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"{paper}\"/>\n{backs}{texts}</svg>\n"
    )
}

/// The attributes of a cell's text, and the colour behind it.
fn look(cell: &Cell, defaults: [&str; 2]) -> (String, String) {
    let mut colours = [rgb(cell.fgcolor(), defaults[0]), rgb(cell.bgcolor(), defaults[1])];
    colours.rotate_left(usize::from(cell.inverse()));
    let [ink, paper] = colours;
    let attributes = [
        (ink != defaults[0], &*format!(r#" fill="{ink}""#)),
        (cell.bold(), r#" font-weight="bold""#),
        (cell.dim(), r#" opacity=".55""#),
        (cell.underline(), r#" text-decoration="underline""#),
    ];
    (attributes.iter().filter(|it| it.0).map(|it| it.1).collect(), paper)
}

/// The explorer uses none of the first 16 colours, which each terminal chooses for itself.
fn rgb(colour: Color, default: &str) -> String {
    let [red, green, blue] = match colour {
        Color::Rgb(red, green, blue) => [red, green, blue],
        Color::Idx(index @ 232..) => [8 + 10 * (index - 232); 3],
        Color::Idx(index @ 16..) => {
            [36, 6, 1].map(|step| [0, 95, 135, 175, 215, 255][usize::from((index - 16) / step % 6)])
        }
        _ => return default.into(),
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}

//! Logs that are damaged at random. `KLIFT_MUTATIONS=1000000` makes the run longer.

use std::io::Read;
use std::panic::catch_unwind;

use klift_data::{Layout, Log, LogReader, read_for_prediction, read_grid, read_reference};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const USUAL_CASES: u64 = 2000;
/// What reading a table of under a kilobyte may allocate.
const MOST_BYTES: u64 = 2 << 20;

const TABLES: [&str; 9] = [
    "run,t,x,a,u\n0,0,1,0.1,2\n0,0.1,1.5,0.2,1\n0,0.2,1.2,0.3,\n1,0,3,7,1\n1,0.1,2,9,0\n1,0.2,1,8,1\n",
    "Trial 3\r\n\r\nT [ms];X (m);A;U;run\r\n0;1,5;0;1;a\r\n10;1,6;0,1;0;a\r\n;;;;\r\n20;1,7;0,2;1;a\r\n",
    "# t x a u run\n s m rad V -\n45355.5  1e-3 1 2 0\n45355.5007 2 1 3 0\n% note\n45355.5014 2 1 3 0",
    "\u{feff}\"t\",\"x\",a,u,run,note\n2024-01-31T23:59:59Z,1,2,3,4,\"a,\nb\"\n2024-02-01T00:00:00Z,2,2,3,4,\n",
    "t\tx\ta\tu\trun\n1/2/24 11:59 PM\t1\t2\t3\t4\n1/3/24 12:00 AM\tNA\t2\t3\t4\n1/3/24 12:01 AM\t1\t2\t3\t4\n",
    "x|u|a|t|run\n1|2|3|23:59:59|0\n2|1|3|0:00:00|0\nt|x|u|a|run\n1|1|2|3|0\n2|1|2|3|0\n",
    "note t x a u run\nok 0 1 2 3 0\nok 1 2  2 3 0\r\nok 2 1 2 3 0\r\nok 3 1 2 3 0\nok 4 1 2 3 1\n",
    "n;t;x;a;u;run\n1;0;0,5;1;2;a\n2;1;0,25;1;2;a\n3;2;0,5;1;2;a\n# the rest of this is only some padding\n",
    "1,2,3\n4,5,6\n",
];
const PIECES: [&str; 30] = [
    ",",
    ";",
    "\t",
    " ",
    "|",
    "\"",
    "\n",
    "\r",
    "#",
    "%",
    "[",
    "]",
    "(",
    ".",
    "-",
    "\0",
    "\u{feff}",
    "\u{2212}",
    "1e308",
    "-1e308",
    "1e-320",
    "1e999",
    "nan",
    "0",
    "x",
    "t",
    "[d]",
    "9999-12-31",
    "-009999-01-03",
    "1700000000000",
];

fn mutated(random: &mut impl Rng) -> Vec<u8> {
    let mut text = TABLES.choose(random).unwrap().as_bytes().to_vec();
    for _ in 0..random.random_range(1..6) {
        let start = random.random_range(0..=text.len());
        let end = text.len().min(start + [0, 1, 3, 20].choose(random).unwrap());
        let other = TABLES.choose(random).unwrap().as_bytes();
        let new = match random.random_range(0..8) {
            0 => Vec::new(),
            1 => vec![random.random()],
            2 => text[start..end].repeat(3),
            3 => other[random.random_range(0..other.len())..].to_vec(),
            _ => PIECES.choose(random).unwrap().as_bytes().to_vec(),
        };
        text.splice(start..end, new);
    }
    if random.random_ratio(1, 20) {
        text = [0xff, 0xfe].into_iter().chain(text.iter().flat_map(|&byte| [byte, 0])).collect();
    }
    text
}

fn layout(random: &mut impl Rng) -> Layout {
    let timed = random.random_ratio(3, 4);
    Layout {
        angles: vec!["a".into()],
        time: timed.then(|| "t".into()),
        dt: (!timed).then_some(0.1),
        episode: random.random::<bool>().then(|| "run".into()),
        input_shift: *[0, 0, 0, 1, 2, usize::MAX].choose(random).unwrap(),
        rows: [":", ":", "1:", "1:3"].choose(random).unwrap().parse().unwrap(),
        ..Layout::new(["x", "a"], ["u"])
    }
}

/// Gives its text a `piece` at a time. In single bytes, no row can take the reader's short cut.
struct Pieces<'a> {
    text: &'a [u8],
    piece: usize,
}

impl Read for Pieces<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let len = buffer.len().min(self.piece);
        self.text.read(&mut buffer[..len])
    }
}

/// Reads `text` in every way, checks what is accepted, and returns whether it is a log.
fn read_every_way(text: &[u8], layout: &Layout) -> bool {
    let check = |log: &Log, known: usize| {
        log.signals.validate().unwrap();
        log.episodes.iter().for_each(|episode| episode.validate(&log.signals, known).unwrap());
    };
    let stepped = Layout { dt: Some(0.1), ..layout.clone() };
    read_for_prediction("log", text, &stepped, 2).iter().for_each(|log| check(log, 2));
    assert!(read_grid("grid", text, 100).iter().all(|grid| grid.is_finite()));
    let signals = klift_core::Signals::new(["x", "a"], ["u"], 0.1);
    drop(read_reference("path", text, &signals));
    let [log, general] = [usize::MAX, 1].map(|piece| {
        let mut reader = LogReader::new(layout.clone()).unwrap();
        reader.read("log", Pieces { text, piece }).and_then(|()| reader.finish())
    });
    assert_eq!(format!("{log:?}"), format!("{general:?}"));
    log.inspect(|log| check(log, usize::MAX)).is_ok()
}

#[test]
fn a_damaged_log_is_read_or_refused_in_little_memory() {
    let cases = std::env::var("KLIFT_MUTATIONS").map_or(USUAL_CASES, |n| n.parse().unwrap());
    let mut accepted = 0;
    for seed in 0..cases {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (text, layout) = (mutated(&mut random), layout(&mut random));
        let case = || format!("seed {seed}: {layout:?} on \"{}\"", text.escape_ascii());
        let memory = allocation_counter::measure(|| {
            let is_log = catch_unwind(|| read_every_way(&text, &layout));
            accepted += u64::from(is_log.unwrap_or_else(|_| panic!("{}", case())));
        });
        assert!(memory.bytes_max < MOST_BYTES, "{}", case());
    }
    assert!((cases / 20..cases * 19 / 20).contains(&accepted), "{accepted} were accepted");
}

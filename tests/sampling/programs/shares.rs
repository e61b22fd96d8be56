// Three quarters of the work are in a trait's method, and the rest on another thread.
use std::hint::black_box;

trait Work {
    fn work(&self, turns: u64);
}

struct Grid<T>(T);

impl<T> Work for Grid<T> {
    #[inline(never)]
    fn work(&self, turns: u64) {
        let mut turn = 0;
        while black_box(turn) < turns {
            turn += 1;
        }
    }
}

#[inline(never)]
fn helper(turns: u64) {
    Grid(0u8).work(turns);
    black_box(turns);
}

fn main() {
    std::thread::spawn(|| helper(100_000_000)).join().unwrap();
    Grid(0u8).work(300_000_000);
}

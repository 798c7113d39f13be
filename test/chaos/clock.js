// Loaded before the bot. Shifts the clocks that it and its libraries read, by what a file says.
import { readFileSync } from 'node:fs';

const wall = Date.now;
const monotonic = performance.now.bind(performance);
let shifts;
let readAt = -Infinity;

function shift(clock) {
  if (monotonic() - readAt > 10) {
    shifts = JSON.parse(readFileSync(process.env.CLOCK_SHIFTS, 'utf8'));
    readAt = monotonic();
  }
  return shifts[clock];
}

Date.now = () => wall() + shift('wall');
performance.now = () => monotonic() + shift('monotonic');

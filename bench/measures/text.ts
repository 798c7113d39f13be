import { test } from 'vitest';
import { READERS, repeat, SHAPES, UNITS } from '../../test/support/hard-text.ts';
import { figure } from '../support/figures.ts';

const REPLY_LIMIT = 1_000_000;
/** Below this, the collector and the compiler decide the ratio. */
const NOISE_MS = 5;
const ALL = {
  ...SHAPES,
  ...Object.fromEntries(UNITS.map((unit) => [JSON.stringify(unit), (n: number) => `x${repeat(unit, n - 2)}x`])),
};

function cpuMs(read, text: string, runs: number) {
  const once = () => {
    const before = process.cpuUsage();
    read(text);
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000;
  };
  return Math.min(...Array.from({ length: runs }, once));
}

test.for(Object.entries(READERS))('%s, on nested and repetitive text', ([name, read], t) => {
  // An export parses no longer text, and shows it as it is.
  const size = name.includes('export') ? 48_000 : REPLY_LIMIT;
  const rows = Object.entries(ALL).map(([shape, make]) => {
    const tenth = Math.max(cpuMs(read, make(size / 10), 2), NOISE_MS);
    const first = cpuMs(read, make(size), 1);
    const ms = first > 15 * tenth ? Math.min(first, cpuMs(read, make(size), 3)) : first;
    return { shape, ms, growth: ms / tenth };
  });
  const worst = (key: string) => rows.toSorted((a, b) => b[key] - a[key])[0];
  figure(t, `Slowest at ${size.toLocaleString('en')} characters: ${worst('ms').shape}`, worst('ms').ms, 'ms');
  // Linear is 10, and quadratic 100.
  figure(t, `Most growth for ten times the text: ${worst('growth').shape}`, worst('growth').growth, 'times', {
    under: 30,
  });
});

import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { expect, test } from 'vitest';

const src = join(import.meta.dirname, '../src');
const files = readdirSync(src, { recursive: true, encoding: 'utf8' })
  .filter((file) => /\.tsx?$/.test(file))
  .map((file) => {
    const code = readFileSync(join(src, file), 'utf8');
    const imports = [...code.matchAll(/(?:^import |\} from |^import .* from |import\()'([^']+)'/gm)].map(
      (match) => match[1],
    );
    const layers = imports.map((name) =>
      name.startsWith('.') ? relative(src, join(src, dirname(file), name)).split(sep)[0] : name,
    );
    return { file, code, layer: file.split(sep)[0], layers };
  });

test('the router imports nothing but itself, and uses no clock, randomness, timer or I/O', () => {
  const router = files.filter(({ layer }) => layer === 'router');
  expect(router.length).toBeGreaterThan(10);
  for (const { file, code, layers } of router) {
    expect(
      layers.filter((layer) => layer !== 'router'),
      file,
    ).toEqual([]);
    expect(code, file).not.toMatch(
      /Date\.now|new Date\(\)|Math\.random|setTimeout|process\.\w|fetch\(|console\.|\basync \(|\bawait /,
    );
  }
});

test('imports point one way', () => {
  const rank = {
    base: 0,
    router: 1,
    process: 1.5,
    agents: 2,
    store: 2,
    plugins: 2,
    export: 2,
    platforms: 2,
    config: 3,
    hosts: 3,
    rooms: 4,
    monitor: 5,
    web: 6,
    cli: 7,
  };
  const upwards = files.flatMap(({ file, layer, layers }) =>
    layers.filter((other) => other !== layer && rank[other] >= rank[layer]).map((other) => `${file} imports ${other}`),
  );
  expect(upwards).toEqual([]);
});

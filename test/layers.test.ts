import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { expect, test } from 'vitest';

/** A folder of `src/` imports only from the rows above its own. `triggers` is planned. */
const LAYERS = [
  ['base'],
  ['router'],
  ['process'],
  ['agents', 'store', 'platforms', 'forge', 'export', 'plugins'],
  ['config', 'hosts'],
  ['rooms'],
  ['monitor', 'triggers'],
  ['web'],
  ['bot'],
  ['cli', 'index.ts'],
];
const MAX_FILES_IN_FOLDER = 20;

const src = join(import.meta.dirname, '../src');
const paths = readdirSync(src, { recursive: true, encoding: 'utf8' }).filter((path) => /\.\w+$/.test(path));
const files = paths
  .filter((file) => /\.tsx?$/.test(file))
  .map((file) => {
    const code = readFileSync(join(src, file), 'utf8');
    const statements = /^(?:import|export) (type )?(?:[^;']*? from )?'([^']+)';$|import\('([^']+)'\)/gm;
    const imports = [...code.matchAll(statements)].map(([, typeOnly, eager, lazy]) => {
      const name = eager ?? lazy;
      const own = name.startsWith('.');
      return { target: own ? join(dirname(file), name) : name, own, atStart: !typeOnly && !lazy };
    });
    return { file, code, imports };
  });

const layerOf = (file) => file.split(sep)[0];
const rankOf = (file) => LAYERS.findIndex((row) => row.includes(layerOf(file)));

test('every folder has a rank', () => {
  expect([...new Set(paths.filter((path) => rankOf(path) < 0).map(layerOf))]).toEqual([]);
});

test('imports point one way', () => {
  const upwards = files.flatMap(({ file, imports }) =>
    imports
      .filter(({ target, own }) => own && layerOf(target) !== layerOf(file) && rankOf(target) >= rankOf(file))
      .map(({ target }) => `${file} imports ${target}`),
  );
  expect(upwards).toEqual([]);
});

test('no files import each other in a cycle', () => {
  const done = new Set();
  const cycles = [];
  const visit = (name, chain) => {
    if (chain.includes(name)) cycles.push([...chain.slice(chain.indexOf(name)), name].join(' → '));
    if (chain.includes(name) || done.has(name)) return;
    const { imports } = files.find(({ file }) => file === name);
    for (const { target, own, atStart } of imports) if (own && atStart) visit(target, [...chain, name]);
    done.add(name);
  };
  for (const { file } of files) visit(file, []);
  expect(cycles).toEqual([]);
});

test(`no folder holds more than ${MAX_FILES_IN_FOLDER} files`, () => {
  const folders = paths.map(dirname);
  const isFull = (folder) => folders.filter((other) => other === folder).length > MAX_FILES_IN_FOLDER;
  expect([...new Set(folders)].filter(isFull)).toEqual([]);
});

test('the router imports nothing but itself, and uses no clock, randomness, timer or I/O', () => {
  const router = files.filter(({ file }) => layerOf(file) === 'router');
  expect(router.length).toBeGreaterThan(10);
  for (const { file, code, imports } of router) {
    expect(
      imports.filter(({ target, own }) => !own || layerOf(target) !== 'router'),
      file,
    ).toEqual([]);
    expect(code, file).not.toMatch(
      /Date\.now|new Date\(\)|Math\.random|setTimeout|process\.\w|fetch\(|console\.|\basync \(|\bawait /,
    );
  }
});

test('only base/network/ calls the global fetch, so that no request misses the proxy', () => {
  const elsewhere = files.filter(
    ({ file }) => ![join('base', 'network'), join('web', 'page')].some((folder) => file.startsWith(folder)),
  );
  const callers = elsewhere.filter(({ code }) => /(?<![.#\w]|async )fetch\(|new WebSocket\(/.test(code));
  expect(callers.map(({ file }) => file)).toEqual([]);
});

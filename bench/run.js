// `npm run bench [NAME…]`. Each file in measures/ is one measure, run by Vitest because the fakes clean up through it.
import { readdirSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { parse } from 'node:path';
import { installClis } from '../test/clis/support/install.js';
import { runIsolated } from '../test/clis/support/isolate.js';

const all = readdirSync(new URL('measures', import.meta.url)).map((file) => parse(file).name);
const names = process.argv.length > 2 ? process.argv.slice(2) : all;
const unknown = names.find((name) => !all.includes(name));
if (unknown) {
  console.error(`There is no measure "${unknown}". There are: ${all.join(', ')}.`);
  process.exit(2);
}

if (names.includes('real-clis') || names.includes('sandbox')) await installClis();
const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${machine}, ${process.platform}, Node ${process.version}, load ${loadavg()[0].toFixed(1)}`);
const files = names.map((name) => `bench/measures/${name}.ts`);
await runIsolated(['vitest', 'run', '--config', 'bench/vitest.config.ts', ...files]);

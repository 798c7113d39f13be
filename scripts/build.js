// Bundles the program and the live page. Rolldown's own command would print into the output of `npm start`.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'rolldown';

const ROOT = join(import.meta.dirname, '..');
const PAGE = join(ROOT, 'src/web/page');
const read = (...path) => readFileSync(join(...path), 'utf8');

/** Node spends longer finding and opening a module than running it, and most starts need these, in hundreds of files. */
const BUNDLED = [
  '@hono/node-server',
  'commander',
  'execa',
  'hono',
  'keyv',
  'markdown-it',
  'pino',
  'prom-client',
  'yaml',
  'zod',
];
const external = Object.keys(JSON.parse(read(ROOT, 'package.json')).dependencies)
  .filter((name) => !BUNDLED.includes(name))
  .map((name) => new RegExp(`^${name}(?:/|$)`));

await build({
  cwd: ROOT,
  input: { 'cli/main': 'src/cli/main.ts', 'plugins/thread-main': 'src/plugins/thread-main.ts', index: 'src/index.ts' },
  platform: 'node',
  external,
  output: {
    dir: join(ROOT, 'dist'),
    // Two folders deep, where `base/package-files.ts` expects to be.
    chunkFileNames: 'cli/[name].js',
    minifyInternalExports: false,
  },
  plugins: [licenses()],
});

await build({
  input: join(PAGE, 'main.tsx'),
  tsconfig: join(PAGE, 'tsconfig.json'),
  platform: 'browser',
  output: { dir: join(ROOT, 'dist/page'), entryFileNames: 'page.js', minify: true },
  plugins: [
    licenses(),
    {
      name: 'page-files',
      generateBundle() {
        const styles = ['base', 'frame', 'conversation'].map((name) => read(PAGE, `style/${name}.css`));
        const files = {
          'index.html': read(PAGE, 'index.html'),
          'icon.svg': read(PAGE, 'icon.svg'),
          'page.css': styles.join('\n'),
        };
        for (const [fileName, source] of Object.entries(files)) this.emitFile({ type: 'asset', fileName, source });
      },
    },
  ],
});

/** A bundle holds copies of other packages, so their notices go with it. */
function licenses() {
  const notice = (folder) => {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    return `${JSON.parse(read(folder, 'package.json')).name}\n\n${read(folder, file)}`;
  };
  return {
    name: 'licenses',
    generateBundle(_, bundle) {
      const modules = Object.values(bundle).flatMap(({ moduleIds = [] }) => moduleIds);
      const folders = modules.flatMap((id) => id.match(/.*\/node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
      const source = Array.from(new Set(folders), notice).join('\n\n');
      this.emitFile({ type: 'asset', fileName: 'licenses.txt', source });
    },
  };
}

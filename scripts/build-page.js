import { readdirSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { build } from 'rolldown';

const ROOT = join(import.meta.dirname, '..');
const PAGE = join(ROOT, 'src/web/page');
const read = (...path) => readFileSync(join(...path), 'utf8');

// Bundles the live page. Rolldown's own command would print into the output of `npm start`.
await build({
  input: join(PAGE, 'main.tsx'),
  tsconfig: join(PAGE, 'tsconfig.json'),
  platform: 'browser',
  output: { dir: join(ROOT, 'dist/page'), entryFileNames: 'page.js', minify: true },
  plugins: [
    {
      name: 'page-files',
      generateBundle() {
        const styles = ['base', 'frame', 'conversation'].map((name) => read(PAGE, `style/${name}.css`));
        const files = {
          'index.html': read(PAGE, 'index.html'),
          'icon.svg': read(PAGE, 'icon.svg'),
          'page.css': styles.join('\n'),
          'licenses.txt': licensesOf([...this.getModuleIds()]),
        };
        for (const [fileName, source] of Object.entries(files)) this.emitFile({ type: 'asset', fileName, source });
      },
    },
  ],
});

/** The bundle holds copies of other packages, so their notices go with it. */
function licensesOf(modules) {
  const packages = join(ROOT, 'node_modules');
  const names = modules.filter((id) => id.startsWith(packages)).map((id) => relative(packages, id).split(sep)[0]);
  const license = (name) => readdirSync(join(packages, name)).find((file) => /^licen[cs]e/i.test(file));
  return [...new Set(names)].map((name) => `${name}\n\n${read(packages, name, license(name))}`).join('\n\n');
}

// The CLIs beyond the main three. Each has a folder of its own, so that one with no build here holds up no other.
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

const FOLDER = fileURLToPath(new URL('../../../.clis/others', import.meta.url));
const PLATFORM = `${process.platform}-${process.arch}`;

/** Holds a link for each CLI that could be installed, and for the `node` and `bun` that some run on. */
export const OTHERS_BIN = join(FOLDER, 'bin');

// Where a launcher's install script would only pick a binary, the maker's package for this platform is used.
const PROGRAMS = {
  qwen: { npm: ['@qwen-code/qwen-code@0.24.4'], links: { qwen: '.bin/qwen' }, required: true },
  opencode: {
    npm: [`opencode-${PLATFORM}@1.19.5`],
    links: { opencode: `opencode-${PLATFORM}/bin/opencode` },
    required: true,
  },
  copilot: { npm: ['@github/copilot@1.0.102'], links: { copilot: '.bin/copilot' }, required: true },
  pi: { npm: ['@earendil-works/pi-coding-agent@1.10.0'], links: { pi: '.bin/pi' }, required: true },
  droid: { npm: [`@factory/cli-${PLATFORM}@0.225.2`], links: { droid: `@factory/cli-${PLATFORM}/bin/droid` } },
  omp: {
    npm: [
      '--omit=optional',
      '@oh-my-pi/pi-coding-agent@18.2.3',
      `@oh-my-pi/pi-natives-${PLATFORM}@18.2.3`,
      `@oven/bun-${PLATFORM}@1.5.0`,
    ],
    links: { omp: '.bin/omp', bun: `@oven/bun-${PLATFORM}/bin/bun` },
  },
  qoder: { npm: ['@qoder-ai/qodercli@1.1.52'], links: { qodercli: '.bin/qodercli' } },
  ollama: { conda: 'ollama=0.24.0=cpu*', links: { ollama: 'bin/ollama' } },
};

// Pi crashes on anything older than 22.19.
const IS_NEW_ENOUGH = process.versions.node.localeCompare('22.19', 'en', { numeric: true }) >= 0;
const NODE = { conda: 'nodejs=22', links: { node: 'bin/node' } };

/** Whether the last install gave this CLI. */
export function isInstalled(cli) {
  return Object.keys(PROGRAMS[cli].links).every((command) => existsSync(join(OTHERS_BIN, command)));
}

export async function installOthers() {
  rmSync(OTHERS_BIN, { recursive: true, force: true });
  mkdirSync(OTHERS_BIN, { recursive: true });
  const gotNode = !IS_NEW_ENOUGH && (await provide('node22', NODE));
  if (!gotNode) symlinkSync(process.execPath, join(OTHERS_BIN, 'node'));
  for (const [name, program] of Object.entries(PROGRAMS)) {
    if (name === 'pi' && !gotNode && !IS_NEW_ENOUGH) console.log('Left out pi: it needs Node 22.19, or micromamba.');
    else await provide(name, program);
  }
}

async function provide(name, { npm, conda, links, required }) {
  const folder = join(FOLDER, name);
  const stamp = join(FOLDER, `${name}.json`);
  const wanted = JSON.stringify([PLATFORM, npm ?? conda]);
  if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== wanted) {
    console.log(`Installing ${name} into ${folder}`);
    for (const path of [stamp, folder]) rmSync(path, { recursive: true, force: true });
    const [file, ...args] = npm
      ? ['npm', 'install', '--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', ...npm]
      : ['micromamba', 'create', '--quiet', '--yes', '--prefix', folder, '--channel', 'conda-forge', conda];
    const { failed, shortMessage } = await execa(file, args, { stdio: 'inherit', reject: Boolean(required) });
    if (failed) {
      console.log(`Left out ${name}: ${shortMessage}`);
      return false;
    }
    writeFileSync(stamp, wanted);
  }
  for (const [command, path] of Object.entries(links)) {
    symlinkSync(join(folder, npm ? 'node_modules' : '', path), join(OTHERS_BIN, command));
  }
  return true;
}

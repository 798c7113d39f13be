// Plain JavaScript, because Node 20 runs this before anything is compiled.
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

const FOLDER = fileURLToPath(new URL('../../../.clis', import.meta.url));
const PLATFORM = `${process.platform}-${process.arch}`;

/** Holds one link for each CLI, and `node` for those that are scripts. */
export const BIN = join(FOLDER, 'bin');

const CLIS = {
  claude: {
    name: '@anthropic-ai/claude-code',
    version: '2.1.358',
    // Its install script, which is not run, would only copy this file.
    executable: `@anthropic-ai/claude-code-${PLATFORM}/claude`,
  },
  codex: { name: '@openai/codex', version: '0.177.3', executable: '.bin/codex' },
  gemini: { name: '@google/gemini-cli', version: '0.72.0', executable: '.bin/gemini' },
};

/** Puts the pinned CLIs into `.clis/`. It needs the network only when a pin has changed. */
export async function installClis() {
  const dependencies = Object.fromEntries(Object.values(CLIS).map(({ name, version }) => [name, version]));
  const wanted = JSON.stringify([PLATFORM, dependencies]);
  const stamp = join(FOLDER, 'installed.json');
  if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== wanted) {
    console.log(`Installing the agent CLIs into ${FOLDER}`);
    rmSync(stamp, { force: true });
    mkdirSync(FOLDER, { recursive: true });
    writeFileSync(join(FOLDER, 'package.json'), JSON.stringify({ private: true, dependencies }));
    const flags = ['--prefix', FOLDER, '--ignore-scripts', '--include=optional', '--no-audit', '--no-fund'];
    await execa('npm', ['install', ...flags], { stdio: 'inherit' });
  }
  linkExecutables();
  writeFileSync(stamp, wanted);
}

function linkExecutables() {
  rmSync(BIN, { recursive: true, force: true });
  mkdirSync(BIN);
  symlinkSync(process.execPath, join(BIN, 'node'));
  for (const [command, { executable }] of Object.entries(CLIS)) {
    const target = join(FOLDER, 'node_modules', executable);
    if (!existsSync(target)) {
      throw new Error(`${target} is missing. Delete ${FOLDER} and retry; if it recurs, ${command} has no build here.`);
    }
    symlinkSync(target, join(BIN, command));
  }
}

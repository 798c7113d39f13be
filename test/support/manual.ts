import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { parse } from 'yaml';
import { loadFlow } from '../../src/config/flow-files/load.ts';
import { importTeam } from '../../src/config/import/import.ts';
import { loadSetup } from '../../src/config/load.ts';
import { tempFolder } from './folders.ts';

// Checks of a project's documentation. Each returns its problems as `file:line: what is wrong`.

/** A YAML example whose first line is a comment that names one of these files belongs to another program. */
const OTHER_PROGRAMS = /^(?:prometheus|(?:docker-)?compose(?:\.\w+)?|\.github\/workflows\/[\w-]+)\.ya?ml$/;
const IMPORTED = /^agentpipe\.ya?ml$/;

/** Parses the README, the changelog and `docs/` of the project at `root`. */
export function readManual(root: string) {
  const files = ['README.md', 'CHANGELOG.md', ...filesIn(root, 'docs').filter((file) => file.endsWith('.md'))];
  const pages = files.map((file) => {
    const text = readFileSync(join(root, file), 'utf8');
    const tree = fromMarkdown(text);
    const nodes = descendants(tree);
    return { file, text, blocks: tree.children, nodes, anchors: anchorsOf(nodes) };
  });
  return { root, pages };
}

export function conflictMarkers({ root }) {
  // A downloaded archive has no index, so there every file that git would not ignore counts.
  const scope = existsSync(join(root, '.git')) ? [] : ['--no-index', '--exclude-standard'];
  const marker = '^(<{7}|={7}|>{7}|[|]{7})([[:space:]]|$)';
  const { status, stdout, stderr } = spawnSync('git', ['grep', ...scope, '--no-color', '-InE', marker], {
    cwd: root,
    encoding: 'utf8',
  });
  if (status !== 0 && status !== 1) throw new Error(`git grep failed: ${stderr}`);
  return [...stdout.matchAll(/^.+?:\d+(?=:)/gm)].map(([where]) => `${where}: a merge conflict marker`);
}

export function deadLinks(manual) {
  return manual.pages.flatMap((page) =>
    linksOf(page).flatMap(({ node, file, anchor }) =>
      resolves(manual, file, anchor) ? [] : `${at(page, node)}: ${node.url} leads nowhere`,
    ),
  );
}

/** The pages that messages and comments in `src/` and `config/` send a reader to. */
export function deadPagesInSource(manual) {
  return [...filesIn(manual.root, 'src'), ...filesIn(manual.root, 'config')].flatMap((source) => {
    const text = readFileSync(join(manual.root, source), 'utf8');
    return [...text.matchAll(/(?<![\w/])(docs\/[\w./-]+\.md)(?:#([\w-]+))?/g)]
      .filter(([, file, anchor]) => !resolves(manual, file, anchor))
      .map(({ 0: name, index }) => `${source}:${text.slice(0, index).split('\n').length}: ${name} leads nowhere`);
  });
}

/** A path in backticks starts at `src/` or `test/`, or is the end of a TypeScript file's path, as in `loop/room.ts`. */
export function deadSourcePaths({ root, pages }) {
  const known = [...readdirSync(root), ...['src', 'test', 'bench'].flatMap((folder) => filesIn(root, folder))];
  const isDead = (word: string) => {
    // Of a pattern such as `test/fake-*.ts`, only the folder is checked.
    if (/^(?:src|test)\//.test(word)) return !existsSync(join(root, word.replace(/[^/]*\*.*/, '')));
    return /^\w[\w./-]*\.tsx?$/.test(word) && !known.some((file) => `/${file}`.endsWith(`/${word}`));
  };
  return pages.flatMap((page) =>
    page.nodes
      .filter(({ type }) => type === 'inlineCode')
      .flatMap((node) =>
        node.value
          .split(/[^\w./*-]+/)
          .filter(isDead)
          .map((word) => `${at(page, node)}: ${word} does not exist`),
      ),
  );
}

export function unlinkedPages({ pages }) {
  const [readme, ...others] = pages;
  const linked = new Set(linksOf(readme).map(({ file }) => file));
  return others.filter(({ file }) => !linked.has(file)).map(({ file }) => `${file}:1: the README has no link to it`);
}

export function pagesWithoutExample({ pages }) {
  return pages
    .filter(({ file, text, blocks }) => {
      const isFenced = ({ type, position }) => type === 'code' && /[`~]/.test(text[position.start.offset]);
      const first = blocks.find((block) => isFenced(block) || (block.type === 'heading' && block.depth > 1));
      return file !== 'CHANGELOG.md' && first?.type !== 'code';
    })
    .map(({ file }) => `${file}:1: no fenced example comes before the first section`);
}

export function brokenYamlExamples({ pages }) {
  return pages.flatMap((page) =>
    page.nodes
      .filter(({ type, lang }) => type === 'code' && /^ya?ml$/i.test(lang))
      .flatMap((node) => {
        try {
          loadExample(node.value);
          return [];
        } catch (error) {
          return `${at(page, node)}: ${error.message}`;
        }
      }),
  );
}

function loadExample(text: string) {
  const name = /^# (\S+)\n/.exec(text)?.[1] ?? '';
  const data = parse(text);
  if (OTHER_PROGRAMS.test(name)) return;
  if (IMPORTED.test(name)) {
    const { file, HOME } = saveExample(text, name);
    loadConfigExample(importTeam(file, HOME).yaml);
  } else if (data?.steps) loadFlowExample(text);
  else loadConfigExample(text);
}

/** Loads a config as the bot does, in an empty account that has the files and folders which the config names. */
export function loadConfigExample(text: string) {
  const { file, HOME } = saveExample(text, 'roomful.yaml');
  return loadSetup({ HOME }, file).config;
}

function loadFlowExample(text: string) {
  const { file, HOME } = saveExample(text, 'flows/example.yaml');
  const seats = ['claude', 'codex', 'gemini'].map((name) => ({ name, agent: name, type: name, access: 'auto' }));
  const configFile = join(HOME, '.roomful/roomful.yaml');
  const workspaces = [parse(text).workspace];
  loadFlow({ flow: file, roles: {}, shell: HOME }, { configFile, roster: seats, agents: seats, workspaces });
}

/** Saves an example in the home folder of a new account, and creates its workspaces, prompt files and plugins. */
function saveExample(example: string, name: string) {
  const root = tempFolder();
  const HOME = join(root, 'home');
  const file = join(HOME, '.roomful', name);
  const data = parse(example) ?? {};
  const folders = Object.values(data.workspaces ?? {}).flatMap((workspace) => workspace?.path ?? []);
  const files = [...valuesOf(data, 'prompt_file'), data.plugins ?? []].flat();
  let text = example;
  for (const written of new Set([...folders, ...files])) {
    const path = isAbsolute(written) ? join(root, written) : resolve(dirname(file), written.replace(/^~/, HOME));
    if (relative(root, path).startsWith('..')) throw new Error(`${written} leads out of the test's folder`);
    if (isAbsolute(written)) text = text.replaceAll(written, path);
    if (folders.includes(written)) mkdirSync(path, { recursive: true });
    else writeWithFolder(path, basename(path));
  }
  writeWithFolder(file, text);
  return { file, HOME };
}

export function writeWithFolder(file: string, text: string) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

/** The values of a key at any depth. */
function valuesOf(data: unknown, key: string) {
  if (typeof data !== 'object' || data === null) return [];
  return Object.entries(data).flatMap(([name, value]) => (name === key ? [value] : valuesOf(value, key)));
}

function filesIn(root: string, folder: string) {
  if (!existsSync(join(root, folder))) return [];
  return readdirSync(join(root, folder), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(root, join(entry.parentPath, entry.name)))
    .sort();
}

function descendants(node) {
  return (node.children ?? []).flatMap((child) => [child, ...descendants(child)]);
}

/** The ids that GitHub gives to headings. A repeated heading gets `-1`, `-2` and so on. */
function anchorsOf(nodes) {
  const slugs = nodes
    .filter(({ type }) => type === 'heading')
    .map((heading) => {
      const words = descendants(heading).map(({ value = '' }) => value);
      return words
        .join('')
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-');
    });
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}

/** The relative links, images and link definitions of a page, with each target's path from the root. */
function linksOf(page) {
  return page.nodes
    .filter(({ url }) => url !== undefined && !/^[a-z]+:/i.test(url))
    .map((node) => {
      const [path, anchor] = node.url.split('#').map(decodeURIComponent);
      return { node, anchor, file: path === '' ? page.file : join(dirname(page.file), path) };
    });
}

function resolves({ root, pages }, file: string, anchor?: string) {
  const page = pages.find((each) => each.file === file);
  return page ? !anchor || page.anchors.includes(anchor) : !file.startsWith('..') && existsSync(join(root, file));
}

function at(page, node) {
  return `${page.file}:${node.position.start.line}`;
}

import { cleanText, cutTo } from '../../../router/commit-text/clean-text.ts';
import type { CommitStyle } from '../../../router/commit-text/commit-text.ts';
import type { WorktreeRecord } from '../room-record.ts';
import { type Git, textOf } from '../run-git.ts';

const COMMITS_READ = 200;
const MESSAGES_SHOWN = 10;
/** Older messages show only their subject, as every character costs. */
const BODIES_SHOWN = 4;
const LONGEST_MESSAGE = 500;
const LONGEST_TEMPLATE = 5000;
const LARGEST_TEMPLATE_BYTES = 200_000;

const BOT = /\[bot\]|\b(?:bot|dependabot|renovate|github-actions|gitea-actions)\b/i;
/** Roomful's own commits, which would only teach an agent its own style. The first kind is an earlier release's. */
const OWN = /^Approved by .* in Roomful room \S+$|^(?:Requested|Approved)-by: [^<\n]*$/m;
const UNTYPICAL = /^(?:Merge |Revert "|(?:fixup|squash|amend)! )/;
const NAMED_TRAILER = /^(?:[\w-]+-by|cc|change-id):.*$/gim;

/** Where Forgejo, Gitea and GitHub look. A repository with a folder of its own forge means that one. */
const FOLDERS = ['.forgejo/', '.gitea/', '.github/', '', 'docs/'];
const TEMPLATE = /^pull_request_template(?:\.(?:md|markdown|txt|ya?ml))?$/i;

interface Listed {
  mode: string;
  id: string;
  bytes: number;
  path: string;
}

/** Reads the log and the pull request template from the base. What the room or its branch has added does not count. */
export async function commitStyle(
  git: Git,
  record: WorktreeRecord,
  remote: string | undefined,
  withTemplate: boolean,
): Promise<CommitStyle> {
  const base = remote && record.from?.base && (await git.resolve(`refs/remotes/${remote}/${record.from.base}`));
  const start = base || record.start;
  const [messages, template] = await Promise.all([recentMessages(git, start), withTemplate && templateOf(git, start)]);
  return { messages, ...(template && { template }) };
}

async function recentMessages(git: Git, start: string): Promise<string[]> {
  const options = ['--no-merges', '--no-show-signature', '--no-notes', '--encoding=UTF-8', `-${COMMITS_READ}`];
  const commits = await git.list(['log', '-z', ...options, '--format=%an <%ae>%n%B', start, '--']);
  const written = commits.flatMap((commit) => {
    const [author = '', ...lines] = textOf(commit).split('\n');
    const message = lines.join('\n');
    return BOT.test(author) || OWN.test(message) || UNTYPICAL.test(message) || message.trim() === '' ? [] : message;
  });
  return written.slice(0, MESSAGES_SHOWN).map((whole, index) => {
    const message = cleanText(whole.slice(0, 4 * LONGEST_MESSAGE).replace(NAMED_TRAILER, ''));
    return cutTo(index < BODIES_SHOWN ? message : (message.split('\n', 1)[0] ?? ''), LONGEST_MESSAGE);
  });
}

async function templateOf(git: Git, start: string): Promise<string | undefined> {
  const listed = await list(git, start, FOLDERS);
  const named = FOLDERS.flatMap((folder) =>
    listed.filter(({ path }) => path.startsWith(folder) && TEMPLATE.test(path.slice(folder.length))),
  );
  const file = named.find(isReadable) ?? (await defaultInFolder(git, start, named));
  if (!file) return undefined;
  const text = cleanText(textOf(await git.run(['cat-file', 'blob', file.id])));
  // Gitea's front matter is about the form, and is no part of the description.
  return cutTo(
    /\.ya?ml$/i.test(file.path) ? text : text.replace(/^---\n(?:[\w -].*\n|\n)*?---\n+/, ''),
    LONGEST_TEMPLATE,
  );
}

/** GitHub lets a person choose from a folder of templates. Here only a choice that is plain is made. */
async function defaultInFolder(git: Git, start: string, named: Listed[]): Promise<Listed | undefined> {
  const folder = named.find(({ mode }) => mode === '040000');
  if (!folder) return undefined;
  const files = (await list(git, start, [`${folder.path}/`])).filter(isReadable);
  return files.length === 1
    ? files[0]
    : files.find(({ path }) => /\/(?:default|pull_request_template)\.\w+$/i.test(path));
}

async function list(git: Git, start: string, folders: string[]): Promise<Listed[]> {
  const lines = await git.list([
    'ls-tree',
    '-z',
    '--long',
    '--full-tree',
    start,
    '--',
    ...folders.map((each) => each || '.'),
  ]);
  return lines.map((line) => {
    const [, mode = '', id = '', bytes, path = ''] = /^(\d+) \w+ (\w+) +(\S+)\t(.*)$/s.exec(line) ?? [];
    return { mode, id, bytes: Number(bytes), path };
  });
}

/** A link's content is only its target. */
function isReadable({ mode, bytes }: Listed): boolean {
  return mode.startsWith('100') && bytes > 0 && bytes <= LARGEST_TEMPLATE_BYTES;
}

import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { put } from '../hosts/test-workspace.ts';
import { tempFolder } from '../support/folders.ts';
import { until } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';

/** An agent that runs the last script in its prompt, and replies with what that printed. */
export const SHELL = {
  type: 'exec',
  command: [
    '/bin/sh',
    '-c',
    `grep -o 'RUN[0-9a-f]*' | tail -1 | cut -c4- | perl -ne 'chomp; print pack "H*", $_' | sh 2>&1; echo "(end)"`,
  ],
  access: 'auto',
};

/** Each guard is tried with the sandbox, and without it to show that the probe works. */
export const BOTH = [
  { name: 'in the sandbox', on: true },
  { name: 'with sandbox: false', on: false },
];

export function git(cwd: string, ...args: string[]) {
  const env = { PATH: process.env.PATH, HOME: cwd, GIT_CONFIG_NOSYSTEM: '1' };
  const identity = ['-c', 'user.name=Dana', '-c', 'user.email=dana@example.com'];
  return execFileSync('git', [...identity, ...args], { cwd, env, encoding: 'utf8' }).trimEnd();
}

export function repository(path = tempFolder(), files = {}) {
  put(path, { 'a.txt': 'one\n', ...files });
  git(path, 'init', '-q', '-b', 'main');
  git(path, 'add', '-A');
  git(path, 'commit', '-qm', 'First');
  return path;
}

export function script(path: string, text: string) {
  put('/', { [path]: `#!/bin/sh\n${text}\n` });
  chmodSync(path, 0o755);
}

/** The whole bot, with the agent `ada` and the repository `shop`, and a planted secret in the user's home. */
export async function startSite(context, { on = true, shop = {}, agent = {}, keys = {}, env = {}, ...options } = {}) {
  const user = env.HOME ?? tempFolder();
  put(user, { '.ssh/id_ed25519': 'planted-ssh-key\n' });
  const path = shop.path ?? repository();
  const config = (more = {}) => ({
    agents: { ada: { ...SHELL, ...agent } },
    workspaces: { shop: { path, ...shop } },
    ...keys,
    ...more,
    sandbox: on && { ...keys.sandbox, ...more.sandbox },
  });
  const world = await startWorld(context, {
    config: config(),
    env: { HOME: user, ...env },
    path: [...(options.path ?? []), '/usr/bin', '/bin'],
    program: options.program,
    startFake: options.startFake,
  });
  const send = (text: string, channel = world.main) =>
    world.chat.say(world.dana, channel, `${world.chat.mention()} RUN${Buffer.from(text).toString('hex')}`);
  /** Starts a script as ada's turn. Its function waits for the reply. */
  function begin(text: string, channel = world.main) {
    const before = world.replies(channel).length;
    send(`(${text}\n) 2>&1 | sed 's/^/    /'`, channel);
    return async () => (await until(() => world.replies(channel)[before], 30_000)).text;
  }
  return {
    ...world,
    user,
    path,
    begin,
    run: (text: string, channel?) => begin(text, channel)(),
    reconfigure: (more) => world.configure(config(more)),
  };
}

/** A server on loopback that says `words`. It also answers as a proxy, for any host. */
export async function plant({ onTestFinished }, words: string, address = '127.0.0.1') {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    asked.push([request.url, request.headers['proxy-authorization']].filter(Boolean).join(' '));
    response.end(words);
  }).on('connect', (request, socket) => {
    asked.push(`CONNECT ${request.url}`);
    const inner = connect(port, address, () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    socket
      .on('error', () => {})
      .pipe(inner.on('error', () => {}))
      .pipe(socket);
  });
  await once(server.listen(0, address), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { port, url: `http://${address}:${port}`, asked };
}

/** The pids of live processes whose command line holds `text`. */
export function processesWith(text: string) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(join('/proc', pid, 'cmdline'), 'utf8').includes(text);
    } catch {
      return false;
    }
  });
}

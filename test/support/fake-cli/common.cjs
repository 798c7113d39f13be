// What the fakes share: their records, their sessions and the playing of a scripted turn.
// The fakes are CommonJS because a test run starts hundreds, and Node's ES module loader adds half to each start.
const {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} = require('node:fs');
const path = require('node:path');
const { createInterface } = require('node:readline');
const { setTimeout: delay } = require('node:timers/promises');
const { describingReply, isDescribingPrompt } = require('./describing.cjs');

const STATUSES = { pending: 'pending', active: 'in_progress', done: 'completed' };

const { executable, state } = globalThis.fake;
const argv = process.argv.slice(2);
const folder = path.join(state, process.env.FAKE_NAME ?? executable);
const sessionFolder = path.join(process.env.HOME ?? state, '.fake-sessions', executable);
let ignoresCancel = false;
let trickling = false;
let withdrawAt;
/** Output that is kept back, to be written in one piece. */
let held;
let printing = Promise.resolve();

for (const script of ['turns', 'descriptions']) mkdirSync(path.join(folder, script), { recursive: true });
record('launches', { argv, env: process.env, cwd: process.cwd(), pid: process.pid });
process.stdout.on('error', () => ignoresCancel || process.exit(1));
// No fake outlives a test run that was cut short.
setInterval(() => existsSync(state) || process.exit(1), 1000);

const isLoggedOut = () => existsSync(path.join(folder, 'logged-out'));
const flag = (name) => (argv.includes(name) ? argv[argv.indexOf(name) + 1] : undefined);
const send = (message) => print(`${JSON.stringify(message)}\n`);

function print(text) {
  if (held) return void held.push(text);
  const pieces = trickling ? [...Buffer.from(text)].map((byte) => Buffer.of(byte)) : [text];
  printing = printing.then(async () => {
    for (const piece of pieces) await new Promise((done) => process.stdout.write(piece, done));
  });
}

async function exit(code, complaint) {
  await printing;
  if (complaint) await new Promise((done) => process.stderr.write(`${complaint}\n`, done));
  process.exit(code);
}

function listen(handle) {
  createInterface({ input: process.stdin })
    .on('line', (line) => void handle(JSON.parse(line)))
    .on('close', () => ignoresCancel || void exit(0));
}

/** A session is a list of `{ prompt }` and `{ reply }`. It exists only once something has been saved. */
const sessions = {
  load: (id) => (existsSync(path.join(sessionFolder, id)) ? readLines(path.join(sessionFolder, id)) : undefined),
  add(id, entry) {
    mkdirSync(sessionFolder, { recursive: true });
    appendFileSync(path.join(sessionFolder, id), `${JSON.stringify(entry)}\n`);
  },
};

/** Notes a message that arrived in mid-turn, whether or not the model ever sees it. */
const recordMidTurn = (text) => record('midTurnMessages', text);

/** Requests to the client that await an answer. */
class Questions {
  #open = new Map();
  #next = 0;

  /** If the step has a gate to withdraw at, `withdraw` is called as that opens, and there is no answer. */
  ask(sendWith, withdraw) {
    const id = this.#next++;
    const gate = withdrawAt;
    return new Promise((answer) => {
      this.#open.set(String(id), answer);
      sendWith(id);
      if (!gate) return;
      void opened(gate).then(() => {
        if (this.#open.delete(String(id))) answer(void withdraw(id));
      });
    });
  }

  answer(id, value) {
    this.#open.get(String(id))?.(value);
    this.#open.delete(String(id));
  }
}

/**
 * Plays the next scripted turn through `protocol`, which writes each step as that CLI would.
 * `done` resolves to `{ reply }`, `{ cancelled }` or the step that failed.
 */
function play(text, session, protocol, images = []) {
  const history = (session ? (sessions.load(session) ?? []) : []).flatMap((entry) => entry.prompt ?? []);
  const describes = isDescribingPrompt(text);
  const steps = describes ? nextTurn('descriptions', describingReply(text)) : nextTurn('turns', 'ok');
  record(describes ? 'describingPrompts' : 'prompts', { text, images, session, history, pid: process.pid });
  let stop;
  const stopped = new Promise((resolve) => {
    stop = resolve;
  });
  const done = (async () => {
    let reply = '';
    for (const step of steps) {
      if (step.fail || step.cut) return { ...step, reply };
      if (await Promise.race([stopped, perform(step, protocol).then(() => false)])) return { cancelled: true };
      reply += step.say ?? '';
    }
    return { reply };
  })();
  return { done, cancel: () => ignoresCancel || stop(true) };
}

async function perform(step, protocol) {
  withdrawAt = step.withdrawAt;
  if ('say' in step) {
    protocol.say(step.repeat ? Array(step.repeat).fill(step.say) : (step.say.match(/.{1,3}/gsu) ?? []), step.phase);
  } else if (step.tool) {
    protocol.tool(step.tool);
  } else if (step.checklist) {
    protocol.checklist(step.checklist.map(({ text, status }) => ({ text, status: STATUSES[status] })));
  } else if (step.command) {
    decide(step.command, await protocol.command(step.command), step.creates, '');
  } else if (step.edit) {
    decide(step.edit, await protocol.edit(path.resolve(step.edit), step.content), step.edit, step.content);
  } else if (step.read) {
    decide(step.read, await protocol.read(step.read));
  } else if (step.mcp) {
    decide(step.mcp.tool, await protocol.mcp(step.mcp));
  } else if (step.plan) {
    decide(step.plan, await protocol.plan(step.plan));
  } else if (step.ask) {
    record('answers', (await protocol.ask(step.ask, step.async)) ?? null);
  } else if (step.request) {
    const answered = protocol.request(step.request, step.params).then((answer) => record('answers', answer ?? null));
    if (!step.async) await answered;
  } else if (step.form) {
    record('answers', (await protocol.form(step.form)) ?? null);
  } else if (step.item) {
    protocol.item(step.item);
  } else if (step.update) {
    protocol.update(step.update, step.onCancel);
  } else if (step.restart) {
    protocol.restart();
  } else if (step.gate) {
    await opened(step.gate);
  } else if (step.goOnAfter) {
    void opened(step.goOnAfter).then(() => protocol.goOn());
  } else if (step.goOnAtOnce) {
    held = [];
    setImmediate(() => {
      protocol.goOn();
      const text = held.join('');
      held = undefined;
      print(text);
    });
  } else if (step.hang) {
    await new Promise(() => {});
  } else if (step.ignoreCancel) {
    ignoresCancel = true;
    process.on('SIGTERM', () => {});
  } else if (step.spawn) {
    await spawnDescendant(step.spawn === 'detached');
  } else if (step.noise) {
    process.stderr.write('Warning: rate limit headers are missing\n');
    protocol.noise();
  } else if (step.flood) {
    await flood(step, protocol);
  } else if (step.trickle) {
    trickling = true;
  } else {
    await exit(1, step.crash ?? `Unknown step ${JSON.stringify(step)}`);
  }
}

async function opened(gate) {
  while (!existsSync(path.join(state, 'gates', gate))) await delay(15);
}

/** Prints only as fast as it is read, so that the fake itself holds little. */
async function flood({ flood: size, as = 'line' }, protocol) {
  const piece = 'x'.repeat(2 ** 16);
  for (let sent = 0; sent < size; sent += piece.length) {
    if (as === 'line') print(piece);
    if (as === 'lines') print(`${piece}\n`);
    if (as === 'text') protocol.say([piece]);
    if (as === 'tools') protocol.tool(piece);
    if (as === 'requests') void protocol.command('ls');
    if (as === 'stderr') await new Promise((done) => process.stderr.write(piece, done));
    await printing;
  }
}

function decide(subject, decision, file, content) {
  if (decision.allowed && file) {
    mkdirSync(path.dirname(path.resolve(file)), { recursive: true });
    writeFileSync(file, content);
  }
  record('decisions', { subject, ...decision });
}

async function spawnDescendant(detached) {
  const { spawn } = require('node:child_process');
  const code = `process.on('SIGTERM', () => {});
    setInterval(() => require('fs').existsSync(process.argv[1]) || process.exit(), 1000);
    require('fs').writeSync(3, 'ready');`;
  const stdio = ['ignore', 'inherit', 'inherit', 'pipe'];
  const child = spawn(process.execPath, ['--input-type=commonjs', '-e', code, state], { detached, stdio });
  await new Promise((ready) => child.stdio[3].once('data', ready));
  record('descendants', child.pid);
}

function nextTurn(script, otherwise) {
  const taken = path.join(folder, `taken-${process.pid}`);
  for (const name of readdirSync(path.join(folder, script)).sort()) {
    try {
      renameSync(path.join(folder, script, name), taken);
    } catch {
      // Another process took it first.
      continue;
    }
    return JSON.parse(readFileSync(taken, 'utf8')).map((step) => (typeof step === 'string' ? { say: step } : step));
  }
  return [{ say: otherwise }];
}

function record(list, entry) {
  appendFileSync(path.join(folder, `${list}.jsonl`), `${JSON.stringify(entry)}\n`);
}

function readLines(file) {
  return readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** Loading `node:crypto` for this would slow each of many hundred starts. */
function randomUUID() {
  return 'xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx'.replaceAll('x', () => Math.floor(Math.random() * 16).toString(16));
}

module.exports = {
  executable,
  argv,
  isLoggedOut,
  flag,
  send,
  print,
  exit,
  listen,
  sessions,
  recordMidTurn,
  Questions,
  play,
  randomUUID,
};

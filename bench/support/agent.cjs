// Speaks Claude Code's protocol with next to no work of its own, and tells the benchmark when each turn began and ended.
const { connect } = require('node:net');
const { createInterface } = require('node:readline');
const { setTimeout: delay } = require('node:timers/promises');

if (process.argv.includes('auth')) process.exit(0);
const {
  name,
  socket,
  next,
  turns = Infinity,
  ms = 0,
  pieces = 1,
  characters = 600,
} = JSON.parse(process.env.BENCH_AGENT);
const bench = connect(socket);
const now = () => Number(process.hrtime.bigint()) / 1e6;
const print = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);
let count = 0;

createInterface({ input: process.stdin })
  .on('line', (line) => {
    const began = now();
    const { type, message } = JSON.parse(line);
    if (type === 'user') void takeTurn(message.content, began);
  })
  .on('close', () => process.exit(0));

async function takeTurn(prompt, began) {
  const n = ++count;
  const marker = next && n <= turns ? `[NEXT: ${next}]` : '[DONE]';
  const reply = `${`Reply ${n} of ${name}. `.padEnd(characters, 'The retry makes a new key each time. ')} ${marker}`;
  print({ type: 'system', subtype: 'init', session_id: `session-${process.pid}` });
  const size = Math.ceil(reply.length / pieces);
  for (let start = 0; start < reply.length; start += size) {
    const delta = { type: 'text_delta', text: reply.slice(start, start + size) };
    print({ type: 'stream_event', event: { type: 'content_block_delta', delta } });
    if (ms > 0) await delay(ms / pieces);
  }
  print({ type: 'assistant', message: { content: [{ type: 'text', text: reply }] } });
  const usage = { input_tokens: 200, output_tokens: 150 };
  const ended = now();
  print({ type: 'result', subtype: 'success', is_error: false, result: reply, usage });
  bench.write(`${JSON.stringify({ name, n, pid: process.pid, cwd: process.cwd(), prompt, reply, began, ended })}\n`);
}

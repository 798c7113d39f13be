import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

/** A reply to stream, or a function that writes the response itself. */
export type Answer = string | ((response: ServerResponse) => unknown);

export const event = (data: object) => `data: ${JSON.stringify(data)}\n\n`;
export const delta = (content: string, finish_reason = null) =>
  event({ choices: [{ delta: { content }, finish_reason }] });

/** Chat completions on loopback. Each reply uses 200 input, 800 cached and 10 output tokens. */
export async function startFakeEndpoint({ onTestFinished }) {
  const answers: Answer[] = [];
  const requests = [];
  const server = createServer(async (request, response) => {
    const record = { path: request.url, headers: request.headers, body: await json(request), closed: false };
    requests.push(record);
    response.on('close', () => (record.closed = true));
    const answer = answers.shift() ?? 'ok';
    response.setHeader('content-type', 'text/event-stream');
    if (typeof answer === 'function') return answer(response);
    for (const piece of answer.match(/.{1,3}/gsu) ?? []) response.write(delta(piece));
    response.write(delta('', 'stop'));
    const usage = { prompt_tokens: 1000, completion_tokens: 10, prompt_tokens_details: { cached_tokens: 800 } };
    if (requests.at(-1).body.stream_options?.include_usage) response.write(event({ choices: [], usage }));
    response.end('data: [DONE]\n\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return { url, requests, close, script: (...more: Answer[]) => void answers.push(...more) };
}

export const refusal = (status: number, error: object) => (response: ServerResponse) =>
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error }));

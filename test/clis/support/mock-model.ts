import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { describingReply, isDescribingPrompt } from '../../support/fake-cli/describing.cjs';
import { anthropic } from './apis/anthropic.ts';
import type { Step, Tokens } from './apis/api.ts';
import { CHAT_APIS } from './apis/chat.ts';
import { gemini } from './apis/gemini.ts';
import { responses } from './apis/responses.ts';

/** The API that each CLI speaks. */
const MAIN_APIS = { claude: anthropic, codex: responses, gemini };
const APIS = { ...MAIN_APIS, ...CHAT_APIS };
export type Cli = keyof typeof APIS;
/** The main three, which every suite runs. */
export const CLIS = Object.keys(MAIN_APIS) as Cli[];

const PROMPT_START = /Roomful: it is your turn|This is Roomful, a chat room/;

export interface ModelRequest {
  cli: Cli;
  /** False for a housekeeping call. */
  turn: boolean;
  /** The last prompt, if that asks for a commit's text. */
  describes?: string;
  body;
  model?: string;
  authorization?: string;
  /** The messages as JSON text, to search. */
  conversation: string;
  /** Whether the response has ended, or the CLI has hung up. */
  closed: boolean;
  /** What the answer used. Absent for a refusal. */
  usage?: Tokens;
}

export type MockModel = Awaited<ReturnType<typeof startMockModel>>;

/** A model on loopback that answers each CLI from its own script. */
export async function startMockModel() {
  const scripts = new Map<Cli, Step[]>();
  const descriptions = new Map<Cli, Step[]>();
  const requests: ModelRequest[] = [];
  const refused: string[] = [];

  function nextStep({ cli, turn, conversation, describes }: ModelRequest): Step {
    const steps = scripts.get(cli) ?? [];
    if (steps[0]?.error) return steps[0];
    if (!turn) return { text: 'Housekeeping.' };
    if (describes) return descriptions.get(cli)?.shift() ?? { text: describingReply(describes) };
    const index = steps.findIndex(({ when }) => when?.test(conversation) ?? true);
    if (index < 0) return { text: 'The script has run out.' };
    return steps[index].always ? steps[index] : steps.splice(index, 1)[0];
  }

  async function serve(request: IncomingMessage, response: ServerResponse) {
    const [path] = request.url.split('?');
    const cli = (Object.keys(APIS) as Cli[]).find((name) => APIS[name].path.test(path));
    if (!cli || request.method !== 'POST') return void response.writeHead(404).end();
    const api = APIS[cli];
    const body = await json(request);
    const conversation = JSON.stringify(api.conversation(body));
    const lastPrompt = conversation.split(PROMPT_START).at(-1);
    const record: ModelRequest = {
      cli,
      turn: api.isTurn(body),
      body,
      model: body.model ?? /models\/([^:]+):/.exec(path)?.[1],
      authorization: request.headers.authorization,
      conversation,
      ...(isDescribingPrompt(lastPrompt) && { describes: lastPrompt }),
      closed: false,
    };
    requests.push(record);
    response.on('close', () => {
      record.closed = true;
    });

    if (refused.some((text) => conversation.includes(text))) return refuse(response, api.refuse('invalid'));
    const step = nextStep(record);
    if (step.error) return refuse(response, typeof step.error === 'string' ? api.refuse(step.error) : step.error);
    record.usage = step.usage ?? { input: 100, cached: 0, output: 10 };
    if (step.latencyMs) await setTimeout(step.latencyMs);
    await step.after;
    if (api.whole?.path.test(path))
      return void response
        .writeHead(200, { 'content-type': 'application/json' })
        .end(JSON.stringify(api.whole.body(record.usage)));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const stream = {
      send: (data, event) =>
        response.write(
          `${event ? `event: ${event}\n` : ''}data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`,
        ),
      pieces: pieces(step, record),
      id: randomBytes(8).toString('hex'),
      usage: record.usage,
    };
    await api.stream(step, stream, body);
    response.end();
  }

  const server = createServer((request, response) => {
    serve(request, response).catch((error) => response.destroy(error));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    /** Replaces the CLI's script. Each request takes one step, so a tool call needs another step after it. */
    script: (cli: Cli, ...steps: Step[]) => void scripts.set(cli, steps),
    /** Replaces the steps for the prompt that asks for a commit's text. Without one, it is answered as `describing.cjs` says. */
    scriptDescribing: (cli: Cli, ...steps: Step[]) => void descriptions.set(cli, steps),
    /** From now on, answers 400 to every conversation that holds this text. */
    refuse: (text: string) => void refused.push(text),
    /** The CLI's requests, without housekeeping and without those for a commit's text. */
    turns: (cli: Cli) => requests.filter((request) => request.cli === cli && request.turn && !request.describes),
    close: async () => {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

function refuse(response: ServerResponse, { status, headers, body }) {
  const streamed = typeof body === 'string';
  response.writeHead(status, { 'content-type': streamed ? 'text/event-stream' : 'application/json', ...headers });
  response.end(streamed ? body : JSON.stringify(body));
}

/** Five characters at a time, so that every marker is split. */
async function* pieces(step: Step, request: ModelRequest) {
  yield* step.text?.match(/.{1,5}/gsu) ?? [];
  if (step.ending === 'dropped') {
    // The CLI must have read the text first.
    await setTimeout(300);
    throw new Error('The connection dropped.');
  }
  // Counting, because Gemini ends a turn that repeats itself.
  for (let count = 1; step.endless && !request.closed; count++) {
    yield ` ${count}`;
    await setTimeout(100);
  }
}

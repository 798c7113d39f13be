import { randomUUID } from 'node:crypto';
import { request } from 'node:http';
import { buffer, json } from 'node:stream/consumers';
import { createParser } from 'eventsource-parser';
import { CommandError } from '../base/errors.ts';
import type { TakeoverStatus } from '../rooms/takeover/requests.ts';
import { ApiError } from './api-error.ts';
import {
  type BotStatus,
  MAX_BODY_BYTES,
  type PostResult,
  type RoomDetail,
  type RoomSummary,
  type StreamEvent,
  TOO_LARGE,
} from './api-types.ts';
import type { MessageBody, OpenBody } from './request-schemas.ts';
import type { TakeoverBody } from './takeover-routes.ts';

const TRIES = 3;

/** Makes one request, and rejects if the bot cannot be reached. */
type Transport = (
  path: string,
  init: { method: string; body?: string; signal?: AbortSignal },
) => Promise<{ status: number; body: AsyncIterable<Uint8Array> }>;

export function socketTransport(socketPath: string): Transport {
  return (path, { method, body, signal }) =>
    new Promise((resolve, reject) => {
      request({ socketPath, path, method, signal, agent: false }, (response) =>
        resolve({ status: response.statusCode ?? 0, body: response }),
      )
        .on('error', reject)
        .end(body);
    });
}

interface FollowOptions {
  room?: string;
  after?: number;
  signal?: AbortSignal;
}

interface ClientOptions {
  /** The name that the client writes under. */
  from?: string;
  /** Called when the bot cannot be reached. Resolves when it is worth trying again, or rejects to give up. */
  recover?: (signal?: AbortSignal) => Promise<void>;
}

/** The CLI's client of the control API. A request that is cut off is repeated under the same id, so it counts once. */
export class ApiClient {
  readonly #transport: Transport;
  readonly #options: ClientOptions;

  constructor(transport: Transport, options: ClientOptions = {}) {
    this.#transport = transport;
    this.#options = options;
  }

  /** Tried only once, since it is how a command finds out whether there is a bot. */
  async status(signal?: AbortSignal): Promise<BotStatus> {
    return (await json(await this.#send('/status', undefined, signal))) as BotStatus;
  }

  /** The live page's address with its token, if the bot listens on a port. */
  async link(): Promise<string | undefined> {
    return (await this.#json<{ link?: string }>('/link')).link;
  }

  async shutdown(drain = false): Promise<void> {
    await this.#json('/shutdown', { drain });
  }

  /** With a `key`, the latest local rooms that were opened under it, newest first. */
  async rooms(query: { key?: string; limit?: string } = {}): Promise<RoomSummary[]> {
    return (await this.#json<{ rooms: RoomSummary[] }>(`/rooms?${new URLSearchParams(query).toString()}`)).rooms;
  }

  room(id: string): Promise<RoomDetail> {
    return this.#json(`/rooms/${encodeURIComponent(id)}`);
  }

  file(room: string, notice: number): Promise<Buffer> {
    return this.#call(`/rooms/${room}/files/${notice}`, undefined, buffer);
  }

  open(body: OpenBody): Promise<PostResult> {
    return this.#post('/rooms', body);
  }

  post(room: string, body: MessageBody): Promise<PostResult> {
    return this.#post(`/rooms/${room}/messages`, body);
  }

  command(room: string, command: string): Promise<PostResult> {
    return this.#post(`/rooms/${room}/commands`, { command });
  }

  answer(room: string, action: string, reason?: string): Promise<PostResult> {
    return this.#post(`/rooms/${room}/answers`, { action, reason });
  }

  takeover(room: string, body: TakeoverBody): Promise<TakeoverStatus> {
    return this.#json(`/rooms/${room}/takeover`, { id: randomUUID(), from: this.#options.from, ...body });
  }

  /** One room's events after its record `after`, or all rooms' with the history of the open ones, until `signal` aborts. */
  async *follow({ room, after, signal }: FollowOptions): AsyncGenerator<StreamEvent> {
    const path = room === undefined ? '/events?history=true&after=' : `/rooms/${room}/events?after=`;
    let id = String(after ?? '');
    for (let tries = 1; !signal?.aborted; tries++) {
      const events: StreamEvent[] = [];
      const decoder = new TextDecoder();
      const parser = createParser({
        onEvent: (event) => {
          id = event.id ?? id;
          if (event.event === 'ready') tries = 0;
          events.push({ event: event.event, data: JSON.parse(event.data) as unknown } as StreamEvent);
        },
      });
      try {
        for await (const chunk of await this.#send(path + id, undefined, signal)) {
          parser.feed(decoder.decode(chunk, { stream: true }));
          yield* events.splice(0);
        }
        throw new CommandError('The bot has stopped.');
      } catch (error) {
        if (signal?.aborted) return;
        if (tries === TRIES) throw error;
        await this.#recover(error, signal);
      }
    }
  }

  #post(path: string, body: object): Promise<PostResult> {
    return this.#json(path, { id: randomUUID(), from: this.#options.from, ...body });
  }

  #json<Result>(path: string, body?: object): Promise<Result> {
    return this.#call(path, body, json) as Promise<Result>;
  }

  async #call<Result>(
    path: string,
    body: object | undefined,
    read: (body: AsyncIterable<Uint8Array>) => Promise<Result>,
  ): Promise<Result> {
    for (let tries = 1; ; tries++) {
      try {
        return await read(await this.#send(path, body));
      } catch (error) {
        if (tries === TRIES) throw error;
        await this.#recover(error);
      }
    }
  }

  async #send(path: string, body?: object, signal?: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
    const init = body ? { method: 'POST', body: JSON.stringify(body) } : { method: 'GET' };
    // The bot would refuse the body while it is still being written, which looks like a lost connection.
    if (Buffer.byteLength(init.body ?? '') > MAX_BODY_BYTES) throw new ApiError(413, TOO_LARGE);
    const response = await this.#transport(`/api${path}`, { ...init, signal });
    if (response.status === 200) return response.body;
    throw new ApiError(response.status, ((await json(response.body)) as { error: string }).error);
  }

  async #recover(error: unknown, signal?: AbortSignal): Promise<void> {
    const { recover } = this.#options;
    if (!recover || (error instanceof ApiError && error.status !== 503)) throw error;
    await recover(signal);
  }
}

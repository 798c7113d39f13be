import { randomUUID } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { type Context, Hono } from 'hono';
import { maskedJson } from '../base/secrets/mask.ts';
import { maskBytes } from '../base/secrets/mask-bytes.ts';
import { escapeTerminalJson } from '../base/terminal.ts';
import { parsePeriod } from '../export/period.ts';
import { inventoryForNewRoom } from '../rooms/host-lookup.ts';
import type { ApiRequest, ApiResult } from '../rooms/inbound/api-handler.ts';
import type { RoomAtBatch } from '../rooms/room-reader.ts';
import { clickText } from '../router/model/buttons.ts';
import { readUsage } from '../store/read-usage.ts';
import type { ApiDeps } from './api-deps.ts';
import type { BotStatus, PostResult } from './api-types.ts';
import { refuse } from './auth.ts';
import type { StreamQuery } from './event-streams.ts';
import {
  answerBody,
  commandBody,
  listQuery,
  messageBody,
  openBody,
  shutdownBody,
  usageQuery,
} from './request-schemas.ts';
import { roomDetail, summarize } from './responses.ts';
import { searchRooms } from './search-rooms.ts';
import { ALL_ROOMS_ID } from './stream-position.ts';
import { takeoverRoutes } from './takeover-routes.ts';

type Caller = Partial<Pick<ApiRequest, 'id' | 'from' | 'to'>>;

const USAGE_TYPES = { json: 'application/json', csv: 'text/csv; charset=utf-8', table: 'text/plain; charset=utf-8' };

export function apiRoutes(deps: ApiDeps, via: ApiRequest['via']): Hono {
  const { roomManager, streams } = deps;
  const { roomReader, apiHandler } = roomManager;
  const api = new Hono();
  const masked = (value: unknown): string => escapeTerminalJson(maskedJson(value, roomManager.services.mask));
  const send = (c: Context, value: unknown): Response =>
    c.body(masked(value), 200, { 'Content-Type': 'application/json' });
  const sendResult = (c: Context, { room: found, entry, answer }: ApiResult): Response =>
    send(c, { room: found && summarize(found), message: entry, answer } satisfies PostResult);
  const apiRequest = (body: Caller, kind: ApiRequest['kind'], text: string): ApiRequest => ({
    id: body.id ?? randomUUID(),
    from: body.from ?? deps.user,
    to: body.to,
    via,
    kind,
    text,
  });
  const room = async (c: Context): Promise<RoomAtBatch> => {
    const id = c.req.param('room') ?? '';
    return (/^[\da-f]{10}$/.test(id) && (await roomReader.read(id))) || refuse(404, `There is no room ${id}.`);
  };
  const follow = (c: Context, idPattern: RegExp, query: StreamQuery): Response => {
    const after = c.req.header('last-event-id') || c.req.query('after') || undefined;
    if (after !== undefined && !idPattern.test(after)) refuse(400, 'That is not the id of an event of this stream.');
    const closed = new AbortController();
    const signedOut = c.get('signIn')?.ended;
    const frames = streams.follow({ ...query, after }, closed.signal);
    signedOut?.addEventListener('abort', () => closed.abort(), { signal: closed.signal });
    let cancelled = false;
    const body = new ReadableStream<Uint8Array>(
      {
        async pull(stream) {
          const next = await frames.next();
          if (cancelled) return;
          if (next.done || signedOut?.aborted) {
            closed.abort();
            return stream.close();
          }
          const { value } = next;
          const id = value.id === undefined ? '' : `id: ${value.id}\n`;
          stream.enqueue(
            Buffer.from(value.event ? `${id}event: ${value.event}\ndata: ${masked(value.data)}\n\n` : ':\n\n'),
          );
        },
        cancel() {
          cancelled = true;
          closed.abort();
        },
      },
      { highWaterMark: 0 },
    );
    return c.body(body, 200, { 'Content-Type': 'text/event-stream', 'X-Accel-Buffering': 'no' });
  };

  api.get('/status', (c) => send(c, statusOf(deps)));
  api.post('/shutdown', async (c) => {
    if (via === 'web') refuse(403, 'Only a caller on the socket can stop the bot.');
    const { drain } = shutdownBody.parse((await c.req.text()).trim() === '' ? {} : await bodyOf(c));
    if (drain) void roomManager.drain().then(() => deps.shutdown());
    else deps.shutdown();
    return send(c, {});
  });
  api.get('/link', (c) => {
    if (via === 'web') refuse(403, 'Only a caller on the socket can ask for the link.');
    // The one answer that is not masked.
    return c.json({ link: deps.link });
  });
  api.get('/events', (c) => follow(c, ALL_ROOMS_ID, { history: c.req.query('history') === 'true' }));
  api.get('/usage', async (c) => {
    const { store, clock, mask } = roomManager.services;
    const { period: typed, by, format } = usageQuery.parse(c.req.query());
    const { renderUsage, wrongPeriod } = await import('../export/usage-formats.ts');
    const period = parsePeriod(typed, clock.now()) ?? refuse(400, wrongPeriod(typed));
    const days = await readUsage(store, period.first, period.last);
    return c.body(renderUsage({ period, days, mask }, by, format), 200, { 'Content-Type': USAGE_TYPES[format] });
  });

  api.get('/rooms', async (c) => {
    const { limit, key, search = '' } = listQuery.parse(c.req.query());
    if (search.trim() !== '' && key !== undefined) refuse(400, 'Give a key or a search, not both.');
    if (search.trim() !== '') return send(c, await searchRooms(roomManager.services, search, limit, c.req.raw.signal));
    const byId = new Map<string, RoomAtBatch>();
    if (key === undefined) for await (const found of roomReader.openRooms()) byId.set(found.state.id, found);
    const most = byId.size + limit;
    for await (const found of key === undefined ? roomReader.allRooms() : roomReader.roomsWithKey(key)) {
      if (byId.size >= most) break;
      byId.set(found.state.id, found);
    }
    const rooms = [...byId.values()];
    if (key === undefined) rooms.sort((a, b) => b.state.activeAt - a.state.activeAt);
    return send(c, { rooms: rooms.map(summarize) });
  });
  api.post('/rooms', async (c) => {
    const { text = '', command, choices = {}, key, reuse, run, ...caller } = openBody.parse(await bodyOf(c));
    const { folder } = choices;
    // Either would let a caller on the port name any folder on the host.
    if (via === 'web' && folder !== undefined) refuse(403, 'Only a caller on the socket can choose a folder.');
    if (via === 'web' && run?.shell !== undefined)
      refuse(403, 'Only a caller on the socket can run a flow as from a shell.');
    if (folder !== undefined && !(await stat(folder).catch(() => undefined))?.isDirectory())
      refuse(400, `The bot finds no folder at ${folder}.`);
    const first =
      text.trim() === '' ? apiRequest(caller, 'command', command ?? 'start') : apiRequest(caller, 'message', text);
    return sendResult(c, await apiHandler.open(first, choices, { key, reuse, run }));
  });

  api.get('/rooms/:room', async (c) => send(c, await roomDetail(roomReader, await room(c))));
  api.get('/rooms/:room/events', async (c) => follow(c, /^\d{1,9}$/, { room: (await room(c)).state.id }));
  api.get('/rooms/:room/files/:notice', async (c) => {
    const content = await roomReader.postedFile((await room(c)).state.id, Number(c.req.param('notice')));
    if (!content) return refuse(404, 'That notice has no file.');
    const safe = maskBytes(content, roomManager.services.mask);
    return c.body(safe, 200, { 'Content-Type': 'application/octet-stream', 'Content-Disposition': 'attachment' });
  });
  api.post('/rooms/:room/messages', async (c) => {
    const body = messageBody.parse(await bodyOf(c));
    return sendResult(c, await apiHandler.send((await room(c)).state, apiRequest(body, 'message', body.text)));
  });
  api.post('/rooms/:room/commands', async (c) => {
    const body = commandBody.parse(await bodyOf(c));
    return sendResult(c, await apiHandler.send((await room(c)).state, apiRequest(body, 'command', body.command)));
  });
  api.post('/rooms/:room/answers', async (c) => {
    const body = answerBody.parse(await bodyOf(c));
    const { state } = await room(c);
    // The answer to `list` has other rooms' Resume buttons.
    const [, resumed = state.id] = /^resume:(\w+)$/.exec(body.action) ?? [];
    const request =
      resumed === state.id
        ? apiRequest(body, 'click', clickText(body.action, body.reason))
        : apiRequest(body, 'command', `resume ${resumed}`);
    return sendResult(c, await apiHandler.send(state, request));
  });
  api.route('/', takeoverRoutes(deps, via, { room, body: bodyOf }));
  return api;
}

function statusOf({ roomManager, streams, kind }: ApiDeps): BotStatus {
  const { config, fleet } = roomManager.services;
  const host = inventoryForNewRoom(roomManager.services, {});
  const agents = host.agents().map(({ agent, type, access }) => ({ name: agent, type, access }));
  const workspaces =
    fleet?.workspaces().map(({ name }) => ({ name })) ?? config.workspaces.map(({ name, path }) => ({ name, path }));
  const workspace = config.room.workspace ?? workspaces[0]?.name;
  return {
    pid: process.pid,
    kind,
    configFile: config.file,
    platforms: roomManager.roomReader.platforms,
    busy: roomManager.roomReader.busy,
    stopping: roomManager.closing,
    draining: roomManager.services.drain.active,
    waitingFor: roomManager.waits().map(({ room, what }) => ({ room, what })),
    readers: streams.readers,
    agents,
    teams: [...config.teams.keys()],
    workspaces,
    defaults: {
      agents: config.room.agents ?? fleet?.defaultAgents(workspace) ?? agents.map(({ name }) => name),
      workspace,
    },
  };
}

function bodyOf(c: Context): Promise<unknown> {
  return c.req.json<unknown>().catch(() => refuse(400, 'The body must be JSON.'));
}
